{# USES_VARIABLES { N } #}
{# ALLOWS_SCALAR_WRITE #}
{# Update only the cells in use and awake, rounded up to whole vectors: the spare ones never fire. #}
{% extends 'common_group.cpp' %}
{% block maincode %}
    const int _vectorisation_idx = -1;
    {% set clocks = clocks_by_group.get(owner.name, ()) if '_stateupdater' in codeobj_name else () %}
    {% if clocks %}
    static char _ticking[{{cells[owner.name] // 32}}];  // blocks whose clocks may be running
    const bool _tick = now % {{clock_period}} == 0;
    _array_{{owner.name}}_{{clock_steps_name}}[0] = _tick ? {{clock_period}} : 0;
    {% endif %}
    {{scalar_code|autoindent}}
    {% if owner.name in cells %}
    const int _end = (_size_{{owner.name}}[0] + 15) & ~15;
    {% else %}
    const int _end = {{constant_or_scalar('N', variables['N'])}};
    {% endif %}
    {% if owner.name in sleepers and '_stateupdater' in codeobj_name %}
    {% set state = owner.equations.diff_eq_names|sort %}
    for (int _first = 0; _first < _end; _first += 32) {
        char& _awake = _awake_{{owner.name}}[_first / 32];
        {% if clocks %}
        if (_tick && _ticking[_first / 32] && !_awake) _awake = 1;
        {% endif %}
        if (!_awake) continue;
        int _moved = 0, _ticked = 0;
        for (int _idx = _first; _idx < _first + 32; _idx++) {
            {% for name in state %}
            const auto _was_{{name}} = _ptr_array_{{owner.name}}_{{name}}[_idx];
            {% endfor %}
            {{vector_code|autoindent}}
            {% for name in state %}
            {{'_ticked' if name in clocks else '_moved'}} |= (_was_{{name}} != {{name}}) & (_idx < _size_{{owner.name}}[0]);
            {% endfor %}
        }
        {% if clocks %}
        _ticking[_first / 32] = _ticked || !_tick;
        {% endif %}
        // What a tick sets going shows only in the next step.
        _awake = _moved ? AWAKE : max(_awake - 1, _ticked);
    }
    {% elif owner.name in skipping %}
    for (int _first = 0; _first < _end; _first += {{block}}) {  // only synapses that may still hold a tag
        int32_t& _left = _restarts_{{owner.name}}[_first / {{block}}];
        if (!_left) continue;
        _left--;
        for (int _idx = _first; _idx < min(_first + {{block}}, _end); _idx++) {
            {{vector_code|autoindent}}
        }
    }
    {% else %}
    for (int _idx = 0; _idx < _end; _idx++) {
        const int _vectorisation_idx = _idx;
        {{vector_code|autoindent}}
    }
    {% endif %}
{% endblock %}
