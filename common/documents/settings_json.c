#include "common/documents/settings_json.h"

#include "common/base/memory.h"
#include "common/json/number.h"
#include "common/table/cells/encoding.h"

#include <math.h>

static void write_numbers(JsonWriter *json, const char *const *names, const double *values,
                          size_t count) {
    for (size_t index = 0; index < count; index++) {
        json_put_exact(json, names[index], values[index]);
    }
}

void prior_row_write(JsonWriter *json, const char *key, const double *row, size_t width) {
    json_begin_object(json, key);
    write_numbers(json, PRIOR_FIELD_NAMES, row, PRIOR_FIELD_COUNT);
    json_put_exact_row(json, "factors", row + PRIOR_FIELD_COUNT, width - PRIOR_FIELD_COUNT);
    json_end_object(json);
}

static void write_prior_summary(JsonWriter *json, const char *key, const PriorSummary *prior) {
    if (prior_width(prior) == 0) {
        json_put_null(json, key);
        return;
    }
    json_begin_object(json, key);
    json_put_flag(json, "from_history", prior->from_history);
    json_put_flag(json, "from_prior_mean", prior->from_prior_mean);
    write_numbers(json, PRIOR_PARAMETER_NAMES, prior->parameters, PRIOR_PARAMETER_COUNT);
    json_put_count(json, "rank", prior->rank);
    json_end_object(json);
}

static void write_range(JsonWriter *json, const char *key, bool is_set, const double *range) {
    if (!is_set) {
        json_put_null(json, key);
        return;
    }
    json_begin_array(json, key);
    json_put_shortest(json, NULL, range[0]);
    json_put_shortest(json, NULL, range[1]);
    json_end_array(json);
}

static void write_count(JsonWriter *json, const SettingSpec *spec, uint64_t count) {
    if (spec->optional && count == 0) {
        json_put_null(json, spec->name);
    } else {
        json_put_count(json, spec->name, count);
    }
}

static void write_number(JsonWriter *json, const SettingSpec *spec, double number) {
    json_put_shortest(json, spec->name, spec->optional && number == 0 ? NAN : number);
}

static const char UNKNOWN_WEIGHT[] = "unknown";

static void write_weight(JsonWriter *json, const char *key, bool is_unknown, double weight) {
    if (is_unknown) {
        json_put_string(json, key, UNKNOWN_WEIGHT);
    } else {
        json_put_shortest(json, key, weight);
    }
}

void settings_write(JsonWriter *json, const Settings *settings) {
    for (const SettingSpec *spec = SETTING_SPECS; spec->name != NULL; spec++) {
        const void *const value = setting_of(settings, spec->offset);
        switch (spec->type) {
        case SETTING_CHOICE:
            json_put_string(json, spec->name, spec->choices[*(const unsigned *)value]);
            break;
        case SETTING_NUMBER:
            write_number(json, spec, *(const double *)value);
            break;
        case SETTING_COUNT:
            write_count(json, spec, *(const uint64_t *)value);
            break;
        case SETTING_SIZE:
            write_count(json, spec, *(const size_t *)value);
            break;
        case SETTING_RANGE:
            write_range(json, spec->name, *(const bool *)setting_of(settings, spec->flag_offset),
                        value);
            break;
        case SETTING_PRIOR:
            write_prior_summary(json, spec->name, value);
            break;
        case SETTING_FLAG:
            if (!spec->optional || *(const bool *)value) {
                json_put_flag(json, spec->name, *(const bool *)value);
            }
            break;
        case SETTING_WEIGHT:
            write_weight(json, spec->name, *(const bool *)setting_of(settings, spec->flag_offset),
                         *(const double *)value);
            break;
        }
    }
}

static void declare_numbers(Field *fields, const char *const *names, double *values, size_t count) {
    for (size_t index = 0; index < count; index++) {
        fields[index] = (Field){names[index], .required = true};
        fields[index].number = values + index;
    }
}

static bool read_prior_summary(const json_t *object, PriorSummary *prior, Error *error) {
    uint64_t rank = 0;
    Field fields[3 + PRIOR_PARAMETER_COUNT] = {
        {"from_history", .required = true, .flag = &prior->from_history},
        {"from_prior_mean", .required = true, .flag = &prior->from_prior_mean},
        {"rank", .required = true, .count = &rank, .most = PRIOR_MAX_RANK},
    };
    declare_numbers(fields + 3, PRIOR_PARAMETER_NAMES, prior->parameters, PRIOR_PARAMETER_COUNT);
    if (!fields_read(object, fields, COUNT_OF(fields), error)) {
        return FAIL_AT(error, "prior");
    }
    prior->rank = rank;
    return prior->from_history || rank == 0 ||
           FAIL(error, ERROR_INVALID, "a prior without a history has rank 0");
}

bool prior_row_read(const json_t *object, double *row, size_t width, Error *error) {
    json_t *loadings = NULL;
    Field fields[1 + PRIOR_FIELD_COUNT] = {{"factors", .required = true, .array = &loadings}};
    declare_numbers(fields + 1, PRIOR_FIELD_NAMES, row, PRIOR_FIELD_COUNT);
    return fields_read(object, fields, COUNT_OF(fields), error) &&
           value_read_row(loadings, row + PRIOR_FIELD_COUNT, width - PRIOR_FIELD_COUNT, error);
}

static bool check_range(const double *range, Error *error) {
    return range[0] < range[1] ||
           FAIL(error, ERROR_INVALID, "its low end must be below its high end");
}

bool settings_read_range(const char *text, double range[static 2], Error *error) {
    const char *const comma = strchr(text, ',');
    if (comma != NULL) {
        const bool bracketed = text[0] == '[' && text[strlen(text) - 1] == ']';
        const Text low = {text + bracketed, (size_t)(comma - text) - bracketed};
        const Text high = {comma + 1, strlen(comma + 1) - bracketed};
        if (number_parse(encoding_trim(low), &range[0]) &&
            number_parse(encoding_trim(high), &range[1])) {
            return number_check(range[0], error) && number_check(range[1], error) &&
                   check_range(range, error);
        }
    }
    return FAIL(error, ERROR_INVALID, "expected one pair of numbers, such as 0,1");
}

static bool read_range(const json_t *value, bool is_form, double *range, Error *error) {
    return is_form ? settings_read_range(json_is_string(value) ? json_string_value(value) : "",
                                         range, error)
                   : value_read_row(value, range, 2, error) && check_range(range, error);
}

static bool read_weight(const json_t *value, bool is_form, double *weight, bool *is_unknown,
                        Error *error) {
    const Text text = text_of(json_string_value(value));
    *is_unknown = text_equal(text, text_of(UNKNOWN_WEIGHT));
    *weight = json_number_value(value);
    const bool is_number =
        json_is_number(value) || (is_form && text.data != NULL && number_parse(text, weight));
    if (!*is_unknown && !(is_number && *weight >= 0)) {
        return FAIL(error, ERROR_INVALID, "expected a number of at least 0, or \"%s\"",
                    UNKNOWN_WEIGHT);
    }
    *weight = *is_unknown ? 0 : fabs(*weight);
    return number_check(*weight, error);
}

typedef enum {
    FROM_DOCUMENT_1,
    FROM_DOCUMENT_2,
    FROM_JSON_REQUEST,
    FROM_FORM
} SettingsSource;

static bool is_document(SettingsSource source) {
    return source == FROM_DOCUMENT_1 || source == FROM_DOCUMENT_2;
}

/* Holds a setting that a Field cannot read straight into place. */
typedef struct {
    uint64_t size;
    json_t *tree;
} StagedSetting;

static Field declare(const SettingSpec *spec, SettingsSource source, Settings *settings,
                     StagedSetting *staged) {
    const bool is_published = is_document(source);
    void *const value = setting_at(settings, spec->offset);
    Field field = {spec->name, .required = is_published && !spec->optional, .least = spec->least,
                   .most = is_published ? spec->most : 0, .choices = spec->choices};
    switch (spec->type) {
    case SETTING_CHOICE:
        field.choice = value;
        break;
    case SETTING_NUMBER:
        field.number = value;
        break;
    case SETTING_COUNT:
        field.count = value;
        break;
    case SETTING_SIZE:
        staged->size = *(size_t *)value;
        field.count = &staged->size;
        break;
    case SETTING_RANGE:
        field.given = setting_at(settings, spec->flag_offset);
        *(is_published ? &field.array : &field.value) = &staged->tree;
        break;
    case SETTING_FLAG:
        field.flag = value;
        break;
    case SETTING_PRIOR:
    case SETTING_WEIGHT:
        field.value = &staged->tree;
        break;
    }
    return field;
}

static bool finish(const SettingSpec *spec, SettingsSource source, const StagedSetting *staged,
                   Settings *settings, Error *error) {
    void *const value = setting_at(settings, spec->offset);
    if (spec->type == SETTING_SIZE) {
        *(size_t *)value = staged->size;
    }
    if (staged->tree == NULL) {
        return true;
    }
    if (spec->type == SETTING_PRIOR) {
        return read_prior_summary(staged->tree, value, error);
    }
    if (spec->type == SETTING_WEIGHT) {
        return read_weight(staged->tree, source == FROM_FORM, value,
                           setting_at(settings, spec->flag_offset), error) ||
               FAIL_AT(error, "'%s'", spec->name);
    }
    return read_range(staged->tree, source == FROM_FORM, value, error) ||
           (is_document(source) ? FAIL(error, ERROR_INVALID,
                                       "%s must be [low, high], with low below high", spec->name)
                                : FAIL_AT(error, "'%s'", spec->name));
}

static bool is_read_from(const SettingSpec *spec, SettingsSource source) {
    return is_document(source) ? source == FROM_DOCUMENT_2 || setting_is_in_format(spec, 1)
                               : !spec->derived;
}

static bool read_settings(const json_t *object, SettingsSource source, const Field *others,
                          size_t other_count, Settings *settings, Error *error) {
    Field fields[MOST_OTHER_FIELDS + MOST_SETTINGS];
    StagedSetting staged[MOST_SETTINGS] = {0};
    size_t count = 0;
    for (; count < other_count; count++) {
        fields[count] = others[count];
    }
    for (size_t index = 0; SETTING_SPECS[index].name != NULL; index++) {
        if (is_read_from(&SETTING_SPECS[index], source)) {
            fields[count++] = declare(&SETTING_SPECS[index], source, settings, &staged[index]);
        }
    }
    bool ok = (source == FROM_FORM ? fields_read_text : fields_read)(object, fields, count, error);
    for (size_t index = 0; ok && SETTING_SPECS[index].name != NULL; index++) {
        ok = !is_read_from(&SETTING_SPECS[index], source) ||
             finish(&SETTING_SPECS[index], source, &staged[index], settings, error);
    }
    return ok;
}

bool settings_read_published(const json_t *object, unsigned format, Settings *settings,
                             Error *error) {
    return read_settings(object, format == 1 ? FROM_DOCUMENT_1 : FROM_DOCUMENT_2, NULL, 0, settings,
                         error) &&
           (settings->max_spend >= 0 || FAIL(error, ERROR_INVALID, "max_spend must be above 0")) &&
           ((settings->kernel == KERNEL_NONE) == (settings->dimension == 0) ||
            FAIL(error, ERROR_INVALID, "dimension is 0 exactly when there is no kernel"));
}

bool settings_read_requested(const json_t *object, bool is_form, const Field *others,
                             size_t other_count, Settings *settings, Error *error) {
    return read_settings(object, is_form ? FROM_FORM : FROM_JSON_REQUEST, others, other_count,
                         settings, error);
}
