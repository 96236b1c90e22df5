// The standalone binary: Brian2's code objects, stepped and inspected over standard input and output.
#include <algorithm>
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <vector>
#include <fcntl.h>
#ifdef __SSE__
#include <xmmintrin.h>
#endif
using namespace std;

static int64_t now;

// Noise is a hash of the seed, the step, the place in the code and the cell: no cell can shift another's.
static uint32_t step_key;
static inline uint32_t scramble(uint32_t cell, uint32_t site) {
    uint32_t x = step_key + site * 0x632be5abu + cell * 0x9e3779b9u;
    x = (x ^ x >> 16) * 0x21f0aaadu;
    x = (x ^ x >> 15) * 0x735a2d97u;
    return x ^ x >> 15;
}
// A sum of four bytes, stretched by sum*(a + b/(c - sum**2)) so that it has the tails of a normal number.
// The constants are a fit to the normal's quantiles, at a variance of 1.
static inline float bell(uint32_t x) {
    x = (x & 0xff00ff) - (x >> 8 & 0xff00ff);
    const float sum = int32_t(x + (x << 16));
    float stretch = 1.2810868e+15f - sum * sum;
    memcpy(&x, &stretch, 4);
    x = 0x8acb5071u - x;  // to negate a float's exponent is roughly to divide by it, and far quicker
    memcpy(&stretch, &x, 4);
    return sum * (8.9420589e-08f + stretch);
}
#define _randn(cell) bell(scramble(cell, __COUNTER__))
#define _rand(cell) (int32_t(scramble(cell, __COUNTER__) >> 8) * 0x1p-24f)

template <class T> static inline int _int(T x) { return int(x); }

namespace double_precision {
static inline double _clip(double x, double low, double high) { return x < low ? low : x > high ? high : x; }
static inline double _power(double x, double y) {
    if (!__builtin_constant_p(y)) return pow(x, y);
    return y == 3 ? x * x * x : y == 4 ? x * x * (x * x) : pow(x, y);
}
static inline double _exp(double x) { return exp(x); }
}

namespace single_precision {
static inline float _clip(float x, float low, float high) {
    x = x > low ? x : low;
    return x < high ? x : high;
}
// The library's pow and exp would keep a loop from vectorising. This exp is good to 2 parts in 10 million.
static inline float _power(float x, float y) {
    if (!__builtin_constant_p(y)) return pow(x, y);  // with no branch, a modulator's power is taken once a step
    return y == 3 ? x * x * x : y == 4 ? x * x * (x * x) : pow(x, y);
}
static inline float _exp(float x) {
    x = _clip(x, -88, 88);
    const int32_t n = int32_t(x * 1.442695f + 127.5f) - 127, bits = (n + 127) << 23;
    const float r = x - n * 0.693359375f + n * 2.1219444e-4f;
    memcpy(&x, &bits, 4);
    return x * (1 + r * (1 + r * (0.5f + r * (0.16666546f + r * (0.0416662f + r * (0.008367f + r * 0.001394f))))));
}
}

alignas(64) static const uint32_t BITS[] = { {% for k in range(32) %}1u << {{k}}, {% endfor %} };

// In a group that nothing can stir unnoticed, a block of 32 cells sleeps after two steps without change.
constexpr char AWAKE = 2;
static bool stirred;
{% for name in sleepers %}
static char _awake_{{name}}[{{cells[name] // 32}}];
{% endfor %}

// They hold spikes back by each of some delays. Most have one, and then need only a single line of the cache.
struct alignas(64) Axons {
    int n_delays = 0, longest = 0, now = 0;
    const int32_t* delays = nullptr;  // in steps, in rising order
    vector<vector<int32_t>> ring;
    void connect(const vector<int32_t>& given) {
        if (given.empty()) return;
        n_delays = given.size(), longest = given.back(), delays = given.data();
        ring.resize(longest + 1);
    }
    bool busy(int spikes) const { return longest | (spikes * n_delays); }
    void take(const int32_t* spikes, int n) {
        if (!longest) return;
        now = now == longest ? 0 : now + 1;
        ring[now].assign(spikes, spikes + spikes[n]);
    }
    pair<const int32_t*, int> arriving(int k, const int32_t* spikes, int n) const {
        const int delay = k + 1 == n_delays ? longest : delays[k];
        if (!delay) return {spikes, spikes[n]};
        const auto& held = ring[now >= delay ? now - delay : now + longest + 1 - delay];
        return {held.data(), int(held.size())};
    }
};

{% for array in arrays %}
{% if array.size %}
alignas(64) static {{array.ctype}} {{array.name}}[{{array.size}}];
{% else %}
static vector<{{array.ctype}}> {{array.name}};
{% endif %}
{% endfor %}
{% for pathway in pathways %}
static Axons _axons_{{pathway}};
{% endfor %}

{{code}}

template <class T> static char* resize(void* array, int64_t& bytes) {
    auto& v = *static_cast<vector<T>*>(array);
    if (bytes >= 0) v.resize(bytes / sizeof(T));
    bytes = v.size() * sizeof(T);
    return reinterpret_cast<char*>(v.data());
}
static const struct { void* data; int64_t bytes; char* (*resize)(void*, int64_t&); bool doubles; } arrays[] = {
{% for array in arrays %}
    {&{{array.name}}, sizeof {{array.name}}, {{'nullptr' if array.size else 'resize<' ~ array.ctype ~ '>'}}, {{(array.ctype == 'double')|int}}},
{% endfor %}
};

static bool decided;

// Brian2 lists a group's spikes in an array of N + 1, with their number last.
static void record(const int32_t* spikes, int n, int first) {
    for (int k = 0; k < spikes[n]; k++) {
        const int cell = first + spikes[k], column = _columns[cell];
        _bin[column]++;
        if (_quorum[column] > 0 && --_quorum[column] == 0) decided = true;
        if (_units[cell] >= 0) _spikes.insert(_spikes.end(), {now, _units[cell]});
    }
}

static void sample(const vector<int32_t>& probes, vector<float>& samples) {
    for (size_t k = 0; k < probes.size(); k += 2) {
        const auto& array = arrays[probes[k]];
        const int cell = probes[k + 1];
        samples.push_back(array.doubles ? ((double*)array.data)[cell] : ((float*)array.data)[cell]);
    }
}

// A variable that is no longer a number stays so, so it is enough to look when Python asks.
template <class T> [[gnu::noinline]] static void note_divergence(int array, const T* x, int n) {
    const auto lost = [](T x) { return !(fabs(x) <= numeric_limits<T>::max()); };
    int any = 0;
    for (int k = 0; k < n; k++) any |= lost(x[k]);
    if (any) _diverged.insert(_diverged.end(), {array, int(find_if(x, x + n, lost) - x)});
}
static void look_for_divergence() {
{% for group, number, array in integrated %}
    note_divergence({{number}}, {{array}}, _size_{{group}}[0]);
{% endfor %}
}

template <class T> static void change(T* x, int64_t n, T keep, T add) { for (; n--; x++) *x = keep * *x + add; }

static void step() {
    if (!now) {
{% for pathway in pathways %}
        _axons_{{pathway}}.connect(_delays_{{pathway}});
{% endfor %}
    }
    uint64_t x = (_seed[0] + now) * 0x9e3779b97f4a7c15u;
    step_key = (x ^ x >> 32) * 0xbf58476d1ce4e5b9u >> 32;
{% for clock in clocks %}
    _array_{{clock}}_timestep[0] = now - _origin[0];
    _array_{{clock}}_t[0] = (now - _origin[0]) * {{dt}};
{% endfor %}
{% for name in preparations %}
    if (_changed[0]) _in_{{name}}::run();
{% endfor %}
{% for name in sleepers %}
    if (stirred) memset(_awake_{{name}}, AWAKE, sizeof _awake_{{name}});
{% endfor %}
    _changed[0] = stirred = 0;
{% for bundle, episodic in restarted.items() %}
    const bool restart_{{bundle}} = now % _steps_{{bundle}}[0] == 0{{' || _restart[0]' if episodic}};
{% endfor %}
{% for name, condition in schedule %}
    if ({{condition}}) _in_{{name}}::run();
{% endfor %}
    _restart[0] = 0;
{% for name, size, first in groups %}
    record(_array_{{name}}__spikespace, {{size}}, {{first}});
{% endfor %}
    sample(_voltage_probes, _voltages);
    if (++now % _bin_steps[0] == 0) {
        sample(_level_probes, _levels);
        _counts.insert(_counts.end(), _bin.begin(), _bin.end());
        fill(_bin.begin(), _bin.end(), 0);
    }
}

// If either fails, Python has gone.
static void receive(void* p, size_t n) { if (fread(p, 1, n, stdin) != n) exit(0); }
static void reply(const void* p, size_t n) { if (fwrite(p, 1, n, stdout) != n) exit(0); }

int main() {
#ifdef __SSE__
    _mm_setcsr(_mm_getcsr() | 0x8040);  // fading traces would otherwise end as slow denormal numbers
#endif
#ifdef F_SETPIPE_SZ
    fcntl(1, F_SETPIPE_SZ, 1 << 19);  // each time the pipe fills, the simulation stops until Python wakes
#endif
    enum { GET, DRAIN, SET, FILL, RUN, DECIDE };
    for (;;) {
        struct { int32_t op, array; int64_t start, size; double keep, add; } m;
        receive(&m, sizeof m);
        const auto& array = arrays[m.array];
        if (m.op == DRAIN && array.data == &_diverged) look_for_divergence();
        int64_t bytes = m.op == SET ? m.size : -1;
        char* data = array.resize ? array.resize(array.data, bytes) : (bytes = array.bytes, (char*)array.data);
        stirred |= m.op == SET || m.op == FILL;
        if (m.op == SET) receive(data, m.size);
        if (m.op == FILL && array.doubles) change<double>((double*)data + m.start, m.size, m.keep, m.add);
        if (m.op == FILL && !array.doubles) change<float>((float*)data + m.start, m.size, m.keep, m.add);
        if (m.op == RUN || m.op == DECIDE) for (decided = false; m.size-- && !(decided && m.op == DECIDE);) step();
        if (m.op == DECIDE) reply(&now, 8);
        if (m.op == GET || m.op == DRAIN || m.op == DECIDE) reply(&bytes, 8), reply(data, bytes), fflush(stdout);
        if (m.op == DRAIN) array.resize(array.data, bytes = 0);
    }
}
