// The actor and critic as tables of weights, with one update per step in place of spikes.
// stand_in.py compiles and calls this file. Values are in standard rewards, and times in seconds.
#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

using std::clamp, std::max, std::min, std::vector;

// The fields of Parameters in stand_in.py, which explains each and passes their names to the compiler.
struct Parameters {
    double PARAMETER_NAMES;
};

// What the search leaves alone: rough likenesses of the spiking circuit.
constexpr double STEP = 0.4;
constexpr double VALUE_TRACE = 0.6;  // share of the critic's tag that outlasts a step
constexpr double VALUE_TAG = 0.6875, LARGEST_VALUE_TAG = 1.8, LARGEST_ACTION_TAG = 2, SMALLEST_TAG = 0.01;
constexpr double LARGEST_VALUE = 5, LOWEST_ADVANTAGE = -3, HIGHEST_ADVANTAGE = 2;
constexpr double WORST_REWARD = -4;        // dopamine can signal no greater punishment
constexpr double LOSS_WHILE_CHOOSING = 0.02;  // share of V that is discounted before the action
constexpr double GAIN_PER_VALUE = 0.4;     // extreme values raise noradrenaline
constexpr double SMALLEST_ERROR = 0.15, LARGEST_ERROR = 1.5;  // for the detectors of bursts and pauses
constexpr double TAU_EARLIER = 4, TAU_TALLY = 90, TAU_TONE = 8, RESERVE = 2.5;
constexpr double TONE_PER_TALLY = 0.75, LOWEST_TONE = 0.3, HIGHEST_TONE = 1.7;

// A state is one or more cortical channels, each with an activity.
struct Input {
    int channel;
    double activity;
};
using State = vector<Input>;

// Acetylcholine scales learning. Errors that change sign lower it, and runs of disappointments raise it.
struct Acetylcholine {
    double tone = 1, tally = 0, latest = 0, earlier = 0;

    void count(double error, const Parameters& p) {
        double size = clamp(std::abs(error) - SMALLEST_ERROR, 0., LARGEST_ERROR);
        double detected = std::copysign(size, error);
        // Positive if this error has the sign of those before it. It overlaps a little with itself.
        double agreement = detected * clamp(earlier + 0.02 * detected, -1., 1.);
        latest += detected;
        tally += p.per_reversal * max(-agreement, 0.);
        if (detected < 0) tally += p.per_pause * size - p.per_repeat * max(agreement, 0.);
    }

    // Meanwhile, the share `passing` of the latest errors become earlier ones.
    void wait(double seconds, double passing) {
        earlier = (earlier + passing * latest) * std::exp(-seconds / TAU_EARLIER);
        latest *= 1 - passing;
        tally = clamp(tally * std::exp(-seconds / TAU_TALLY), -RESERVE, RESERVE);
        tone += (clamp(1 - TONE_PER_TALLY * tally, LOWEST_TONE, HIGHEST_TONE) - tone) * seconds / TAU_TONE;
    }
};

// The weights from one cortical channel to one action's cells in the three pathways, and their tags.
struct Synapses {
    double advantage = 0, recent = 0, habit = 0;
    double advantage_tag = 0, recent_tag = 0;
};

struct Channel {
    double value = 0, value_tag = 0;
    bool tagged = false;
    vector<Synapses> actions;
};

class Agent {
  public:
    Acetylcholine acetylcholine;

    Agent(const Parameters& parameters, int channels, int actions, int seed)
        : p(parameters), cortex(channels), odds(actions), random(seed) {
        for (auto& channel : cortex) channel.actions.resize(actions);
    }

    double uniform() { return std::uniform_real_distribution<double>()(random); }
    int draw(std::discrete_distribution<int>& distribution) { return distribution(random); }

    double value(const State& state) const {
        double sum = 0;
        for (auto [channel, activity] : state) sum += activity * cortex[channel].value;
        return sum;
    }

    double drive(const State& state, int action, double Synapses::*pathway) const {
        double sum = 0;
        for (auto [channel, activity] : state) sum += activity * cortex[channel].actions[action].*pathway;
        return sum;
    }

    void begin_episode(double interval) {
        acetylcholine.wait(interval, 1);
        for (int channel : tagged) untag(cortex[channel]);
        tagged.clear();
        misreading = 0;
    }

    // The first half of a step: the chosen action's advantage joins the prediction, and it is tagged.
    int choose(const State& state, const bool* offered) {
        int action = select(state, offered);
        expected_advantage = (1 - p.advantage_leak) * drive(state, action, &Synapses::advantage);
        fade_tags();
        tag_value(state);
        teach(expected_advantage + change_of_misreading() - LOSS_WHILE_CHOOSING * value(state));
        fade_tags();
        tag_value(state);
        tag_action(state, action);
        return action;
    }

    // The second half: dopamine signals the TD error.
    void learn(double reward, double value_before, double value_after) {
        gain = 1 + GAIN_PER_VALUE * min(std::abs(value_before), 1.);
        double prediction = (1 - LOSS_WHILE_CHOOSING) * value_before + expected_advantage;
        double error = max(reward, WORST_REWARD) + p.discount * value_after - prediction;
        error += change_of_misreading();
        error += 0.5 * p.noise * normal(random);
        teach(error);
        acetylcholine.count(error, p);
        acetylcholine.wait(STEP, 0.1);
    }

  private:
    Parameters p;
    vector<Channel> cortex;
    vector<int> tagged;  // only these channels can learn, so the others are skipped
    vector<double> odds;
    std::mt19937 random;
    std::normal_distribution<double> normal;
    double gain = 1, expected_advantage = 0, misreading = 0;

    // A softmax stands for the race in the thalamus.
    int select(const State& state, const bool* offered) {
        int actions = odds.size(), last_offered = 0;
        for (int action = 0; action < actions; action++) {
            double worth = drive(state, action, &Synapses::advantage);
            worth += drive(state, action, &Synapses::recent);
            double repetition = p.habit_weight * drive(state, action, &Synapses::habit);
            odds[action] = offered[action] ? gain * p.inverse_temperature * worth + repetition : -INFINITY;
            if (offered[action]) last_offered = action;
        }
        double largest = *std::max_element(odds.begin(), odds.end()), total = 0;
        for (double& each : odds) total += each = std::exp(each - largest);
        double left = uniform() * total;
        for (int action = 0; action < last_offered; action++)
            if ((left -= odds[action]) < 0) return action;
        return last_offered;
    }

    // Spikes carry the prediction with some noise, and dopamine signals the prediction's changes.
    double change_of_misreading() {
        double before = misreading;
        misreading = p.noise * normal(random);
        return misreading - before;
    }

    void teach(double error) {
        double signal = acetylcholine.tone * error;
        for (int index : tagged) {
            Channel& channel = cortex[index];
            channel.value += p.value_rate * signal * channel.value_tag;
            channel.value = clamp(channel.value, -LARGEST_VALUE, LARGEST_VALUE);
            for (Synapses& synapses : channel.actions) {
                synapses.advantage += p.advantage_rate * signal * synapses.advantage_tag;
                synapses.advantage = clamp(synapses.advantage, LOWEST_ADVANTAGE, HIGHEST_ADVANTAGE);
                synapses.recent += p.recent_rate * signal * synapses.recent_tag;
            }
        }
    }

    void tag_value(const State& state) {
        for (auto [index, activity] : state) {
            Channel& channel = cortex[index];
            if (!channel.tagged) tagged.push_back(index);
            channel.tagged = true;
            channel.value_tag += VALUE_TAG * activity * (1 - channel.value_tag / LARGEST_VALUE_TAG);
        }
    }

    // Using a synapse also makes it forget, and moves the habit toward the choice.
    void tag_action(const State& state, int chosen) {
        double usual = drive(state, chosen, &Synapses::habit);
        for (auto [channel, activity] : state) {
            for (int action = 0; action < int(odds.size()); action++) {
                Synapses& synapses = cortex[channel].actions[action];
                double taken = action == chosen;
                double relaxation = p.advantage_forgetting + p.turnover * taken * usual * usual;
                synapses.habit += p.habit_rate * activity * (taken - synapses.habit);
                synapses.advantage *= 1 - acetylcholine.tone * relaxation * activity;
                synapses.recent *= 1 - p.recent_forgetting * activity;
            }
            Synapses& synapses = cortex[channel].actions[chosen];
            double novelty = 1 - p.familiarity * usual;
            synapses.advantage_tag += novelty * activity * (1 - synapses.advantage_tag / LARGEST_ACTION_TAG);
            synapses.recent_tag += activity * (1 - synapses.recent_tag / LARGEST_ACTION_TAG);
        }
    }

    // Half a step passes, hence the square roots.
    void fade_tags() {
        double advantage_left = std::sqrt(p.advantage_trace), recent_left = std::sqrt(p.recent_trace);
        int kept = 0;
        for (int index : tagged) {
            Channel& channel = cortex[index];
            double largest = channel.value_tag *= std::sqrt(VALUE_TRACE);
            for (Synapses& synapses : channel.actions) {
                synapses.advantage_tag *= advantage_left;
                synapses.recent_tag *= recent_left;
                largest = max({largest, synapses.advantage_tag, synapses.recent_tag});
            }
            if (largest > SMALLEST_TAG) tagged[kept++] = index;
            else untag(channel);
        }
        tagged.resize(kept);
    }

    static void untag(Channel& channel) {
        channel.tagged = false;
        channel.value_tag = 0;
        for (Synapses& synapses : channel.actions) synapses.advantage_tag = synapses.recent_tag = 0;
    }
};

// These three mirror the record types in stand_in.py.
struct Branch {
    double probability, reward;
    long long next;  // negative where the episode ends
};
struct Episode {
    double expected_reward, steps, acetylcholine;
};
struct Choice {  // per state and action; all but `times` are sums over the last third of the episodes
    double times, late_visits, late_times, late_q, late_advantage;
};

extern "C" void play_table(const Parameters* parameters, int seed, int episodes, double interval,
                           int most_steps, int block, int states, int actions, int branches,
                           const Branch* table, const bool* offered, const double* start, Episode* log,
                           Choice* choices) {
    Agent agent(*parameters, states, actions, seed);
    std::discrete_distribution<int> first_state(start, start + states);
    for (int episode = 0; episode < episodes; episode++) {
        agent.begin_episode(interval);
        Episode& record = log[episode];
        for (int place = agent.draw(first_state); place >= 0 && record.steps < most_steps; record.steps++) {
            State state{{place, 1}};
            int action = agent.choose(state, offered + place * actions);
            double value = agent.value(state);

            Choice* here = choices + place * actions;
            here[action].times++;
            if (episode >= episodes * 2 / 3) {
                here[action].late_times++;
                for (int each = 0; each < actions; each++) {
                    double advantage = agent.drive(state, each, &Synapses::advantage);
                    here[each].late_visits++;
                    here[each].late_q += value + advantage;
                    here[each].late_advantage += advantage;
                }
            }

            int effect = (action + episode / block) % actions;
            const Branch* results = table + (place * actions + effect) * branches;
            for (int k = 0; k < branches; k++)
                record.expected_reward += results[k].probability * results[k].reward;
            double left = agent.uniform();
            int drawn = 0;
            while (drawn < branches - 1 && (left -= results[drawn].probability) > 0) drawn++;
            place = results[drawn].next;
            agent.learn(results[drawn].reward, value, place < 0 ? 0 : agent.value({{place, 1}}));
        }
        record.acetylcholine = agent.acetylcholine.tone;
    }
}

// Gymnasium's CartPole-v1, written out because the search plays millions of steps of it.
struct CartPole {
    static constexpr int MOST_STEPS = 500, POINTS = 4, CHANNELS = POINTS * POINTS * POINTS * POINTS;
    static constexpr double GRAVITY = 9.8, MASS = 1.1, POLE_MASS = 0.1, HALF_LENGTH = 0.5;
    static constexpr double FORCE = 10, TICK = 0.02;
    double position, velocity, angle, spin;

    bool fallen() const { return std::abs(position) > 2.4 || std::abs(angle) > 0.2095; }

    void push(bool right) {
        double cos = std::cos(angle), sin = std::sin(angle), moment = POLE_MASS * HALF_LENGTH;
        double thrust = ((right ? FORCE : -FORCE) + moment * spin * spin * sin) / MASS;
        double inertia = HALF_LENGTH * (4. / 3 - POLE_MASS * cos * cos / MASS);
        double turning = (GRAVITY * sin - cos * thrust) / inertia;
        position += TICK * velocity;
        velocity += TICK * (thrust - moment * turning * cos / MASS);
        angle += TICK * spin;
        spin += TICK * turning;
    }

    // The observation is scaled to a grid from -1 to 1, and shared among the 16 points around it.
    State state() const {
        State corners{{0, 1}};
        for (double scaled : {position / 4.8, std::tanh(velocity), angle / 0.419, std::tanh(spin)}) {
            double place = clamp((scaled + 1) / 2, 0., 0.999999) * (POINTS - 1);
            int below = place;
            State split;
            for (auto [channel, activity] : corners) {
                split.push_back({channel * POINTS + below, activity * (1 - (place - below))});
                split.push_back({channel * POINTS + below + 1, activity * (place - below)});
            }
            corners = split;
        }
        return corners;
    }
};

extern "C" void play_cart_pole(const Parameters* parameters, int seed, int episodes, double interval,
                               double reward, double* steps) {
    Agent agent(*parameters, CartPole::CHANNELS, 2, seed);
    const bool offered[] = {true, true};
    auto nudge = [&] { return 0.1 * agent.uniform() - 0.05; };
    for (int episode = 0; episode < episodes; episode++) {
        agent.begin_episode(interval);
        CartPole cart{nudge(), nudge(), nudge(), nudge()};
        State state = cart.state();
        for (; !cart.fallen() && steps[episode] < CartPole::MOST_STEPS; steps[episode]++) {
            cart.push(agent.choose(state, offered));
            double value = agent.value(state);
            state = cart.state();
            agent.learn(reward, value, cart.fallen() ? 0 : agent.value(state));
        }
    }
}
