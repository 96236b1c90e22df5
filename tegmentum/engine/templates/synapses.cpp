{# USES_VARIABLES { _synaptic_pre, _synaptic_post } #}
{# Walk each arriving spike's row of synapses, with no queue of synapse indices in between. #}
{% extends 'common_group.cpp' %}
{% block maincode %}
    {% set forward = pathway.prepost == 'pre' %}
    {% set own, other = (_synaptic_pre, _synaptic_post) if forward else (_synaptic_post, _synaptic_pre) %}
    {% set rows = '_rows_' ~ owner.name ~ '_' ~ pathway.prepost %}
    static Axons _axons({{delay_steps(pathway)}});
    const auto [_cells, _count] = _axons.pass(_array_{{pathway.source.name}}__spikespace, {{pathway.source.N}});
    if (!_count) return;
    const int _vectorisation_idx = -1;
    {{scalar_code|autoindent}}
    for (int _spike = 0; _spike < _count; _spike++) {
        const int _cell = _cells[_spike], _end = {{rows}}[_cell + 1];
        for (int _k = {{rows}}[_cell]; _k < _end; _k++) {
            const int _idx = {{'_k' if forward else rows ~ '_synapse[_k]'}}, _vectorisation_idx = _idx;
            {% set code = rewrite(vector_code|autoindent, own ~ '\\[_idx\\]', '_cell', needed_if=own) %}
            {{rewrite(code, other ~ '\\[_idx\\]', (other if forward else rows ~ '_partner') ~ '[_k]', needed_if=other)}}
            {% if owner.target.name in sleepers %}
            _awake_{{owner.target.name}}[{{_synaptic_post}}[_idx] / 32] = AWAKE;
            {% endif %}
        }
        {% if owner.name in restarts %}
        for (int _k = {{rows}}[_cell]; _k < _end; _k = (_k | {{block - 1}}) + 1)
            _restarts_{{owner.name}}[_k / {{block}}] = {{restarts[owner.name]}};
        {% endif %}
    }
{% endblock %}
