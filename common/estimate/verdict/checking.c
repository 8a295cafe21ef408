/* The doubt about the pick's lead over its nearest rival, or an arm's over the bar, has two parts.
 * Checks take away the one that comes from not knowing the truths, and trials the one that comes
 * from having few tasks. */
#include "common/estimate/verdict/checking.h"

enum {
    /* Arms can agree and be wrong, and fewer checks than this would hardly show it. */
    FEWEST_CHECKS = 10,
    /* Arms with so many scores for each of their answers do not rest on agreement. */
    SCORES_PER_STRAY_ANSWER = 20
};

static double variance_from_truths(const Question *question, uint32_t pick, uint32_t rival) {
    double own[TRUTH_DRAWS] = {0};
    double other[TRUTH_DRAWS] = {0};
    grading_loadings(question->grading, pick, question->statistics, own);
    if (rival != NO_INDEX) {
        grading_loadings(question->grading, rival, question->statistics, other);
    }
    const double openness = grading_group_openness(question->grading, question->query->groups,
                                                   question->query->group_count);
    double variance =
        grading_group_variance(question->grading, pick, openness) +
        (rival == NO_INDEX ? 0 : grading_group_variance(question->grading, rival, openness));
    for (size_t draw = 0; draw < TRUTH_DRAWS; draw++) {
        variance += (own[draw] - other[draw]) * (own[draw] - other[draw]);
    }
    return variance;
}

/* `parts` has one a task, all 0. What the two arms share on a task cancels there. */
static double variance_from_tasks(const Question *question, uint32_t pick, uint32_t rival,
                                  double *parts) {
    const Moments *const arms = question->statistics->arms;
    const double fixed_tasks = (double)question->query->task_count;
    for (const CountedReward *item = question->rewards;
         item < question->rewards + question->reward_count; item++) {
        if ((item->arm == pick || item->arm == rival) && item->task != NO_INDEX) {
            const double count = (double)arms[item->arm].count;
            const double open = fixed_tasks > 0 ? sqrt(fmax(1 - count / fixed_tasks, 0)) : 1;
            parts[item->task] +=
                (item->arm == pick ? open : -open) * (item->reward - arms[item->arm].mean) / count;
        }
    }
    double variance = 0;
    for (size_t task = 0; task < question->task_numbers; task++) {
        variance += parts[task] * parts[task];
    }
    return variance;
}

/* The arm whose side of the bar is least sure. */
static uint32_t riskiest(const BarCalls *bar, uint32_t worst) {
    for (uint32_t arm = 0; arm < bar->arm_count; arm++) {
        worst = bar->arms[arm].risk > bar->arms[worst].risk ? arm : worst;
    }
    return worst;
}

/* Once all are checked, the scores are all equal, which says the same. */
static void check_gold_is_met(const Sheet *sheet, Recommendation *answer) {
    bool is_met = sheet->checked_count < FEWEST_CHECKS || sheet->checked_count == sheet->task_count;
    for (size_t task = 0; !is_met && task < sheet->task_count; task++) {
        const uint32_t truth = sheet->tasks[task].truth;
        is_met = truth != NO_INDEX && sheet->choices[truth].vote_count > 0;
    }
    if (!is_met) {
        add_finding(answer, FINDING_UNMATCHED_GOLD, NULL, 0,
                    "No arm gave the right answer on any of the %zu checked tasks. See whether the "
                    "right answers are spelt as the arms' are: 1 is not yes.",
                    sheet->checked_count);
    }
}

/* A group that is asked about may have nothing but those answers. */
static bool are_answers_stray(const Question *question, const Sheet *sheet) {
    size_t results = 0;
    for (size_t voter = 0; voter < sheet->voter_count; voter++) {
        results += question->statistics->arms[sheet->arm_of_voter[voter]].count;
    }
    return question->query->group_count == 0 &&
           results > SCORES_PER_STRAY_ANSWER * sheet->vote_count;
}

bool add_checking(const Question *question, Recommendation *answer, Error *error) {
    if (question->grading == NULL) {
        return true;
    }
    const Sheet *const sheet = &question->grading->truths.sheet;
    check_gold_is_met(sheet, answer);
    Checking *const checking = &answer->checking;
    *checking = (Checking){.tasks = sheet->task_count, .checked = sheet->checked_count};
    const CheckCount asked =
        grading_count(question->grading, question->query->groups, question->query->group_count);
    checking->has_too_few = asked.checked < asked.tasks && asked.checked < FEWEST_CHECKS &&
                            !are_answers_stray(question, sheet);
    checking->favours_checks = checking->has_too_few;
    if (checking->has_too_few || asked.checked == asked.tasks || answer->selected_count == 0) {
        return true;
    }
    double *const parts = ARENA_NEW(question->arena, double, question->task_numbers);
    if (!arena_ok(question->arena, error)) {
        return false;
    }
    const uint32_t pick = riskiest(&answer->bar, answer->selected[answer->selected_count - 1]);
    const uint32_t rival = question->query->has_threshold ? NO_INDEX : answer->rival;
    const Moments *const arms = question->statistics->arms;
    const bool are_tried = arms[pick].count > 1 && (rival == NO_INDEX || arms[rival].count > 1);
    checking->favours_checks = are_tried && variance_from_truths(question, pick, rival) >
                                                variance_from_tasks(question, pick, rival, parts);
    return true;
}
