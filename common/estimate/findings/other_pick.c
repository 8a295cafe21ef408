#include "common/estimate/findings/other_pick.h"

/* The first arm that `one` selects and `other` does not, or NO_INDEX. `marks` is all false. */
static uint32_t selected_alone(const Recommendation *one, const Recommendation *other,
                               bool *marks) {
    for (size_t place = 0; place < other->selected_count; place++) {
        marks[other->selected[place]] = true;
    }
    uint32_t alone = NO_INDEX;
    for (size_t place = one->selected_count; place-- > 0;) {
        alone = marks[one->selected[place]] ? alone : one->selected[place];
    }
    for (size_t place = 0; place < other->selected_count; place++) {
        marks[other->selected[place]] = false;
    }
    return alone;
}

bool find_other_pick(const Question *question, const Recommendation *answer, const Query *query,
                     OtherPick *pick, Error *error) {
    Query brief = *query;
    brief.top = 0;
    brief.skips_checks = brief.skips_chances = true;
    Arena arena = {0};
    Question asked;
    Recommendation other = recommendation_empty();
    bool *const marks = ARENA_NEW(&arena, bool, question->log->arm_count);
    const bool ok = question_vary(&asked, question, &brief, &arena, error) &&
                    question->answer_again(&asked, &other, error);
    *pick = (OtherPick){0};
    if (ok) {
        pick->arms[0] = selected_alone(answer, &other, marks);
        pick->arms[1] = selected_alone(&other, answer, marks);
        pick->differs = pick->arms[0] != NO_INDEX && pick->arms[1] != NO_INDEX;
    }
    recommendation_free(&other);
    arena_free(&arena);
    return ok;
}
