/* Each parser of our own beside the library that it stands in for, on the work that it is for. One
 * is worth its lines if it takes at most two thirds of the time. */
#include "common/documents/schedule_document.h"
#include "common/json/json_read.h"
#include "common/json/json_scan.h"
#include "common/json/number.h"
#include "common/table/scores/scores.h"
#include "tests/bench/timing.h"

#include <math.h>

static const double WORTH_KEEPING = 0.67;

enum {
    TRIES = 5,
    ARMS = 20000,
    COLUMNS = 50,
    ROUNDS = 100000,
    SAMPLES = 20000
};

static volatile double sink;

static double least_time(void (*work)(Text), Text input) {
    double least = INFINITY;
    for (size_t attempt = 0; attempt < TRIES; attempt++) {
        const double start = cpu_seconds();
        work(input);
        least = fmin(least, cpu_seconds() - start);
    }
    return least;
}

static void parse_numbers(Text text) {
    for (const char *at = text.data; *at != '\0'; at += strcspn(at, ",") + 1) {
        double number = 0;
        number_parse((Text){at, strcspn(at, ",")}, &number);
        sink = number;
    }
}

static void parse_numbers_with_libc(Text text) {
    for (const char *at = text.data; *at != '\0'; at += strcspn(at, ",") + 1) {
        sink = strtod(at, NULL);
    }
}

static void read_history(Text text) {
    Error error;
    ScoreTable table;
    lab_require(scores_read_files(&text, 1, &(TableOptions){0}, &table, &error), &error);
    scores_free(&table);
}

static void measure_numbers(int digits) {
    Random random = random_keyed(1, 0);
    Buffer numbers = {0};
    Buffer table = {0};
    for (size_t row = 0; row <= ARMS; row++) {
        buffer_printf(&table, row == 0 ? "arm" : "\nw%zu", row);
        for (size_t column = 0; column < COLUMNS; column++) {
            const double value = random_uniform(&random);
            if (row == 0) {
                buffer_printf(&table, ",t%zu", column);
            } else {
                buffer_printf(&table, ",%.*f", digits, value);
                buffer_printf(&numbers, "%.*f,", digits, value);
            }
        }
    }
    const double own = least_time(parse_numbers, buffer_text(&numbers));
    const double libc = least_time(parse_numbers_with_libc, buffer_text(&numbers));
    const double whole = least_time(read_history, buffer_text(&table));
    char work[80];
    snprintf(work, sizeof work, "number_parse / strtod, a million of %d digits", digits);
    report_times(work, own, libc, WORTH_KEEPING);
    printf("  which saves %.0f%% of reading them as a history\n",
           100 * (libc - own) / (whole + libc - own));
    buffer_free(&numbers);
    buffer_free(&table);
}

static void scan_samples(Text text) {
    Text sample;
    for (JsonCursor lines = json_cursor(text); json_scan_value(&lines, &sample);) {
        Text key;
        Text value;
        for (JsonCursor fields = json_cursor(sample); json_scan_next(&fields, &key, &value);) {
            sink = (double)value.size;
        }
    }
}

static void load_samples(Text text) {
    for (const char *at = text.data; *at != '\0'; at += strcspn(at, "\n") + 1) {
        json_t *const sample = json_loadb(at, strcspn(at, "\n"), 0, NULL);
        sink = json_number_value(json_object_get(sample, "acc"));
        json_decref(sample);
    }
}

static void measure_samples(void) {
    Buffer log = {0};
    for (size_t sample = 0; sample < SAMPLES; sample++) {
        buffer_printf(&log,
                      "{\"doc_id\": %zu, \"doc\": {\"question\": \"%0300d\", \"choices\": [\"a\", "
                      "\"b\", \"c\"]}, \"arguments\": {\"arg_0\": \"%0900d\"}, \"resps\": "
                      "[[-1.25, false], [-0.5, true]], \"filter\": \"none\", \"acc\": 1.0}\n",
                      sample, 0, 0);
    }
    report_times("json_scan / jansson, the fields of 20,000 logged samples",
                 least_time(scan_samples, buffer_text(&log)),
                 least_time(load_samples, buffer_text(&log)), WORTH_KEEPING);
    buffer_free(&log);
}

static void read_page(Text text) {
    Error error;
    SchedulePage page;
    lab_require(schedule_read_page(text, &page, &error), &error);
    schedule_page_free(&page);
}

/* With a space after each brace, every entry goes to jansson. */
static void measure_page(const char *work, Lab lab) {
    Buffer page = {0};
    Buffer spaced = {0};
    schedule_write_page(&page, "0123456789abcdef0123456789abcdef", &lab.log,
                        (PageBounds){0, ROUNDS, UINT64_MAX});
    for (size_t at = 0; at < page.size; at++) {
        buffer_add(&spaced, page.data + at, 1);
        buffer_add(&spaced, " ", page.data[at] == '{');
    }
    report_times(work, least_time(read_page, buffer_text(&page)),
                 least_time(read_page, buffer_text(&spaced)), WORTH_KEEPING);
    buffer_free(&page);
    buffer_free(&spaced);
    lab_free(&lab);
}

int main(void) {
    json_read_setup();
    measure_numbers(4);
    measure_numbers(17);
    measure_samples();
    Lab rounds = lab_start(SCHEDULE_ROUND_ROBIN, NULL, COLUMNS, 0, 1);
    lab_run(&rounds, ROUNDS);
    measure_page("entry_line / jansson, a page of 100,000 rounds", rounds);
    measure_page("entry_line / jansson, 20,000 arms of 50 features",
                 gaussian_lab(SCHEDULE_ROUND_ROBIN, ARMS, COLUMNS));
    return 0;
}
