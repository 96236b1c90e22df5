{# USES_VARIABLES { _synaptic_pre, _synaptic_post } #}
{# Walk each arriving spike's row of synapses, with no queue of synapse indices in between. #}
{% extends 'common_group.cpp' %}
{% block maincode %}
    {% set forward = pathway.prepost == 'pre' %}
    {% set own, other = (_synaptic_pre, _synaptic_post) if forward else (_synaptic_post, _synaptic_pre) %}
    {% set rows = '_rows_' ~ owner.name ~ '_' ~ pathway.prepost %}
    {% set spikes = '_array_%s__spikespace, %d' % (pathway.source.name, pathway.source.N) %}
    Axons& _axons = _axons_{{owner.name}}_{{pathway.objname}};
    _axons.take({{spikes}});
    const int _stride = _axons.n_delays > 1 ? _size_{{pathway.source.name}}[0] : 0;
    for (int _d = 0; _d < _axons.n_delays; _d++) {
        const auto [_cells, _count] = _axons.arriving(_d, {{spikes}});
        if (!_count) continue;
        const int32_t* _row = {{rows}}.data() + _d * _stride;  // each delay has its own rows
        const int _vectorisation_idx = -1;
        {{scalar_code|autoindent}}
        {% if owner.name in skipping %}
        const int _until_idle = _until_idle_{{owner.name}}[0];
        {% endif %}
        for (int _spike = 0; _spike < _count; _spike++) {
            const int _cell = _cells[_spike], _end = _row[_cell + 1];
            for (int _k = _row[_cell]; _k < _end; _k++) {
                const int _idx = {{'_k' if forward else rows ~ '_synapse[_k]'}}, _vectorisation_idx = _idx;
                {% set code = rewrite(vector_code|autoindent, own ~ '\\[_idx\\]', '_cell', needed_if=own) %}
                {{rewrite(code, other ~ '\\[_idx\\]', (other if forward else rows ~ '_partner') ~ '[_k]', needed_if=other)}}
                {% if owner.target.name in sleepers %}
                _awake_{{owner.target.name}}[{{_synaptic_post}}[_idx] / 32] = AWAKE;
                {% endif %}
            }
            {% if owner.name in skipping %}
            for (int _k = _row[_cell]; _k < _end; _k = (_k | {{block - 1}}) + 1)
                _restarts_{{owner.name}}[_k / {{block}}] = _until_idle;
            {% endif %}
        }
    }
{% endblock %}
