#include "common/table/scores/inspection.h"

#include "common/table/cells/cell.h"
#include "common/table/cells/encoding.h"

#include <math.h>

bool options_keep(const TableOptions *options, Text name) {
    bool is_kept = false;
    for (size_t index = 0; !is_kept && index < options->keep.count; index++) {
        Text rest = text_of(options->keep.items[index]);
        is_kept = text_equal(rest, text_of("*")) || cells_agree(rest, name);
        while (!is_kept && rest.size > 0) {
            is_kept = cells_agree(encoding_take(&rest, ','), name);
        }
    }
    return is_kept;
}

void line_add(Line *line, double value) {
    if (!isnan(value)) {
        line->low = line->count == 0 || value < line->low ? value : line->low;
        line->high = line->count++ == 0 || value > line->high ? value : line->high;
        line->least = value > 0 && (line->least == 0 || value < line->least) ? value : line->least;
        line->sum += value;
        line->doublings += value > 0 ? ilogb(value) : 0;
        line->positives += value > 0;
        line->fractions += value != floor(value);
    }
}

void inspection_profile(Inspection *look, bool of_arms) {
    look->of_arms = of_arms;
    look->names = of_arms ? &look->other.table->arms : &look->other.table->tasks;
    look->count = look->names->count;
    if (look->other.scores == NULL) {
        memcpy(look->lines, look->as_read[of_arms], look->count * sizeof *look->lines);
        return;
    }
    memset(look->lines, 0, look->count * sizeof *look->lines);
    for (size_t index = 0; index < look->history->score_count; index++) {
        line_add(&look->lines[line_of(look, index)], look->other.scores[index]);
    }
}
