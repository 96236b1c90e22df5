{# USES_VARIABLES { N } #}
{# Test 32 cells without a branch, so that the loop vectorises; then collect the few that fired. #}
{% extends 'common_group.cpp' %}
{% block maincode %}
    const int _vectorisation_idx = -1;
    {{scalar_code|autoindent}}
    {% set spikes = get_array_name(eventspace_variable, access_data=False) %}
    const int _size = _size_{{owner.name}}[0];
    int _count = 0;
    for (int _first = 0; _first < _size; _first += 32) {
        {% if owner.name in sleepers %}
        char& _awake = _awake_{{owner.name}}[_first / 32];
        if (!_awake) continue;
        {% endif %}
        uint32_t _fired = 0;
        for (int _k = 0; _k < 32; _k++) {
            const int _idx = _first + _k, _vectorisation_idx = _idx;
            {% set code = rewrite(vector_code|autoindent, '([&|])\\1', '\\1') %}
            {{rewrite(code, 'char _cond', 'int _cond')}}
            _fired |= BITS[_k] & -int(_cond);
        }
        if (_size - _first < 32) _fired &= BITS[_size - _first] - 1;
        {% if owner.name in sleepers %}
        if (_fired) _awake = AWAKE;
        {% endif %}
        int32_t* _next = {{spikes}} + _count;
        _count += __builtin_popcount(_fired);
        do {  // two at a time, fired or not: a spare entry costs less than a wrong guess at a branch
            for (int _k = 0; _k < 2; _k++, _fired &= _fired - 1) *_next++ = _first + __builtin_ctz(_fired | BITS[31]);
        } while (_fired);
    }
    {{spikes}}[N] = _count;
    {% if _uses_refractory %}
    for (int _k = 0; _k < _count; _k++) {
        {{not_refractory}}[{{spikes}}[_k]] = false;
        {{lastspike}}[{{spikes}}[_k]] = {{t}};
    }
    {% endif %}
{% endblock %}
