#include "common/estimate/model/groups/focus.h"

/* What one group gives to every arm, whether or not it has a cell there. */
typedef struct {
    double offset;
    double lean;
} Common;

static Common add_group(Focus *focus, const Likelihood *likelihood, const double *means,
                        size_t team, double share) {
    const GroupParts *const parts = &likelihood->groups;
    const Teams *const teams = &parts->teams;
    const double *const weights = parts->effects.weights;
    const double *const values = parts->effects.values;
    const uint32_t *const arms = likelihood->teams.arms;
    const double known = parts->effects.effect_precisions[team];
    double precision = known;
    double total = 0;
    for (size_t cell = teams->starts[team]; cell < teams->starts[team + 1]; cell++) {
        precision += weights[cell];
        total += weights[cell] * (values[cell] - means[arms[teams->sitters[cell]]]);
    }
    const double effect = total / precision;
    for (size_t cell = teams->starts[team]; cell < teams->starts[team + 1]; cell++) {
        FocusedArm *const arm = &focus->arms[arms[teams->sitters[cell]]];
        const double variance = parts->part_variance * parts->units[teams->sitters[cell]];
        const double believed = share * variance * weights[cell];
        arm->kept -= believed;
        arm->offset += believed * (values[cell] + parts->excesses[cell] - effect);
        arm->lean -= believed;
        arm->variance -= share * believed * variance;
        arm->pull += share * weights[cell] / precision;
    }
    /* The rest of the effect is the luck of the tasks that were drawn. */
    const double lasting = parts->level_variance * known;
    focus->effect_variance += share * share / precision;
    focus->level_variance -= share * share * lasting * parts->level_variance;
    return (Common){share * (lasting * effect + parts->shifts[team]), share * lasting};
}

void focus_on(Focus *focus, const Likelihood *likelihood, const double *means,
              const uint32_t *groups, size_t group_count) {
    const GroupParts *const parts = &likelihood->groups;
    const size_t arm_count = likelihood->columns.log->arm_count;
    const double share = 1 / (double)group_count;
    *focus = (Focus){.arms = focus->arms, .level_variance = share * parts->level_variance};
    for (size_t arm = 0; arm < arm_count; arm++) {
        const uint32_t position = likelihood->teams.positions[arm];
        const double unit = position == NO_INDEX ? parts->usual_unit : parts->units[position];
        focus->arms[arm] = (FocusedArm){.kept = 1, .variance = share * parts->part_variance * unit};
    }
    Common all = {0};
    for (size_t index = 0; index < group_count; index++) {
        const uint32_t team =
            groups[index] == NO_INDEX ? NO_INDEX : parts->of_groups[groups[index]];
        if (team != NO_INDEX) {
            const Common one = add_group(focus, likelihood, means, team, share);
            all = (Common){all.offset + one.offset, all.lean + one.lean};
        }
    }
    focus->level_variance = fmax(focus->level_variance, 0);
    for (FocusedArm *arm = focus->arms; arm < focus->arms + arm_count; arm++) {
        arm->offset += all.offset;
        arm->lean += all.lean;
        arm->variance = fmax(arm->variance, 0);
    }
}
