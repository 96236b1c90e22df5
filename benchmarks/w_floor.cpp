// Workload W by hand, with every trick of the engine and those that only a special-purpose program can use:
// constants folded in, one draw per Poisson spike, 16-bit indices, and one weight for all fixed synapses.
// run.py passes the numbers of workload.py as macros.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <numeric>
#include <random>
#include <vector>
#ifdef __SSE__
#include <xmmintrin.h>
#endif
using namespace std;

constexpr int CELLS = STRIATUM + OTHER, PADDED = (CELLS + 31) / 32 * 32;
alignas(64) static float v[PADDED], current[PADDED], waiting[PADDED], pre_trace[CORTEX], post_trace[STRIATUM];
alignas(64) static uint32_t bits[32];
static int firing[PADDED + 2];
struct Synapse { float u, c; };  // tag = c*E and weight = u + c*G
struct Input { int32_t synapse, source; };
static mt19937 generator(1);

struct Rows {  // each source's targets
    vector<int> start{0};
    vector<uint16_t> target;
    Rows(int sources, int targets, int inputs) {
        vector<vector<uint16_t>> rows(sources);
        vector<int> order(sources);
        iota(order.begin(), order.end(), 0);
        for (int j = 0; j < targets; j++) {
            shuffle(order.begin(), order.end(), generator);
            for (int k = 0; k < inputs; k++) rows[order[k]].push_back(j);
        }
        for (auto& row : rows) target.insert(target.end(), row.begin(), row.end()), start.push_back(target.size());
    }
};

template <int FIRST, int END> static void integrate(float bias, uint32_t key) {
    const float noise = NOISE * sqrt(2 * DT / TAU) / 147.80054;
    for (int i = FIRST; i < END; i++) {
        uint32_t x = key + i * 0x9e3779b9u;
        x = (x ^ x >> 16) * 0x21f0aaadu;
        x = (x ^ x >> 15) * 0x735a2d97u;
        x ^= x >> 15;
        x = (x & 0xff00ff) + (x >> 8 & 0xff00ff);
        const float step = (bias - v[i] + current[i]) * float(DT / TAU) + noise * (int((x & 0xffff) + (x >> 16)) - 510);
        v[i] += waiting[i] < 1.5f ? step : 0;
        current[i] *= float(1 - DT / TAU_CURRENT);
        waiting[i] -= 1;
    }
}

int main() {
#ifdef __SSE__
    _mm_setcsr(_mm_getcsr() | 0x8040);
#endif
    const Rows plastic(CORTEX, STRIATUM, STRIATUM_INPUTS), fixed(OTHER, OTHER, OTHER_INPUTS);
    vector<Synapse> synapses(plastic.target.size(), {WEIGHT, 0});
    vector<vector<Input>> inputs(STRIATUM);
    for (int i = 0; i < CORTEX; i++)
        for (int k = plastic.start[i]; k < plastic.start[i + 1]; k++) inputs[plastic.target[k]].push_back({k, i});
    for (int i = 0; i < CELLS; i++) v[i] = generate_canonical<float, 24>(generator);
    for (int k = 0; k < 32; k++) bits[k] = 1u << k;
    poisson_distribution<int> cortical(CORTEX * CORTEX_RATE * DT), dopaminergic(DOPAMINE * DOPAMINE_RATE * DT);
    float dopamine = 1, E = 1, G = 0;
    long now = 0;
    for (double seconds; scanf("%lf", &seconds) == 1;) {
        long spikes[2] = {};
        const clock_t start = clock();
        for (const long end = now + lround(seconds / DT); now < end; now++) {
            if (now % lround(2 * TAU_TAG / DT) == 0) {
                for (auto& s : synapses) s = {min(max(s.u + s.c * G, 0.f), float(HIGHEST)), s.c * E};
                E = 1, G = 0;
            }
            G += LEARNING_RATE * DT * E * (dopamine - 1);
            E *= 1 - DT / TAU_TAG;
            dopamine += QUANTUM * dopaminergic(generator) - dopamine * DT / TAU_DOPAMINE;
            const uint32_t key = generator();
            integrate<0, STRIATUM>(STRIATUM_BIAS, key);
            integrate<STRIATUM, CELLS>(OTHER_BIAS, key);
            for (float& x : pre_trace) x *= float(1 - DT / TAU_TRACE);
            for (float& y : post_trace) y *= float(1 - DT / TAU_TRACE);
            const float growth = 1 / E;
            for (int n = cortical(generator); n--;) {
                const int i = generator() % CORTEX;
                pre_trace[i] += 1;
                for (int k = plastic.start[i]; k < plastic.start[i + 1]; k++) {
                    const int j = plastic.target[k];
                    auto [u, c] = synapses[k];
                    const float jump = -post_trace[j] * growth;
                    current[j] += min(max(u + c * G, 0.f), float(HIGHEST));
                    synapses[k] = {u - jump * G, c + jump};
                }
            }
            int count = 0;
            for (int first = 0; first < PADDED; first += 32) {
                uint32_t fired = 0;
                for (int k = 0; k < 32; k++) fired |= bits[k] & -int(v[first + k] > 1);
                int* next = firing + count;
                count += __builtin_popcount(fired);
                do {
                    for (int k = 0; k < 2; k++, fired &= fired - 1) *next++ = first + __builtin_ctz(fired | 1u << 31);
                } while (fired);
            }
            for (int n = 0; n < count; n++) {
                const int i = firing[n];
                v[i] = 0, waiting[i] = lround(REFRACTORY / DT), spikes[i >= STRIATUM]++;
                if (i >= STRIATUM) {
                    for (int k = fixed.start[i - STRIATUM]; k < fixed.start[i - STRIATUM + 1]; k++)
                        current[STRIATUM + fixed.target[k]] += float(OTHER_WEIGHT);
                    continue;
                }
                post_trace[i] += 1;
                for (const auto [k, source] : inputs[i]) {
                    const float jump = pre_trace[source] * growth;
                    synapses[k].c += jump, synapses[k].u -= jump * G;
                }
            }
        }
        const double cpu = double(clock() - start) / CLOCKS_PER_SEC;
        double sum = 0, squares = 0, n = synapses.size();
        for (auto& s : synapses) sum += s.u + s.c * G, squares += pow(s.u + s.c * G, 2);
        printf("answer %g %g %g %g nan\n", cpu, spikes[0] / seconds / STRIATUM, spikes[1] / seconds / OTHER,
               sqrt(squares / n - pow(sum / n, 2)));
        fflush(stdout);
    }
}
