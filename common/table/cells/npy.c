#include "common/table/cells/npy.h"

#include "common/base/limits.h"
#include "common/json/number.h"

#include <endian.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

enum {
    MAGIC_BYTES = 6,
    LONGEST_HEADER = 1024
};

bool npy_is(Text file) {
    return file.size >= MAGIC_BYTES && memcmp(file.data, "\x93NUMPY", MAGIC_BYTES) == 0;
}

static uint64_t read_unsigned(const unsigned char *bytes, size_t size, bool big_endian) {
    uint64_t value = 0;
    for (size_t index = 0; index < size; index++) {
        value = value << 8 | bytes[big_endian ? index : size - 1 - index];
    }
    return value;
}

static bool refuse_header(Error *error) {
    return FAIL(error, ERROR_UNREADABLE, "the header of the .npy file is damaged");
}

/* The header is a Python dictionary. Gives what follows a key's colon, or "". */
static const char *value_of(const char *header, const char *quoted_key) {
    const char *const key = strstr(header, quoted_key);
    if (key == NULL) {
        return "";
    }
    const char *const after = key + strlen(quoted_key);
    return after + strspn(after, ": ");
}

static bool read_type(const char *type, NpyArray *array, Error *error) {
    if (strnlen(type, 5) == 5 && type[0] == '\'' && type[4] == '\'' &&
        strchr("<>|", type[1]) != NULL) {
        const char *const sizes = type[2] == 'f'                     ? "48"
                                  : type[2] == 'i' || type[2] == 'u' ? "1248"
                                  : type[2] == 'b'                   ? "1"
                                                                     : "";
        array->big_endian = type[1] == '>';
        array->kind = type[2];
        array->item_size = (size_t)(type[3] - '0');
        if (strchr(sizes, type[3]) != NULL) {
            return true;
        }
    }
    return FAIL(error, ERROR_INVALID,
                "a .npy file must hold float32, float64, integers or booleans, not %.*s; save "
                "array.astype(float)",
                (int)strnlen(type, strcspn(type, ",}")), type);
}

static bool read_shape(const char *shape, NpyArray *array, Error *error) {
    if (*shape++ != '(') {
        return refuse_header(error);
    }
    size_t sizes[2] = {1, 1};
    size_t dimensions = 0;
    for (; *shape >= '0' && *shape <= '9'; dimensions++) {
        char *end = NULL;
        sizes[dimensions % 2] = strtoull(shape, &end, 10);
        shape = end + strspn(end, "L, ");
    }
    if (*shape != ')') {
        return refuse_header(error);
    }
    array->rows = sizes[0];
    array->columns = sizes[1];
    if (dimensions == 0 || dimensions > 2) {
        return FAIL(error, ERROR_INVALID, "the array has %zu dimensions, and must have 1 or 2",
                    dimensions);
    }
    return (sizes[0] > 0 && sizes[1] > 0) || FAIL(error, ERROR_INVALID, "the array is empty");
}

bool npy_open(Text file, const TableOptions *options, NpyArray *array, Error *error) {
    if (table_options_given(options)) {
        return FAIL(error, ERROR_INVALID, "a .npy file takes no table options");
    }
    const unsigned char *const bytes = (const unsigned char *)file.data;
    if (file.size < 12 || bytes[MAGIC_BYTES] < 1 || bytes[MAGIC_BYTES] > 3) {
        return refuse_header(error);
    }
    const size_t start = bytes[MAGIC_BYTES] == 1 ? 10 : 12;
    const size_t size = read_unsigned(bytes + 8, start - 8, false);
    if (size > file.size - start) {
        return refuse_header(error);
    }
    char header[LONGEST_HEADER + 1] = ""; /* what is longer is padding */
    memcpy(header, bytes + start, size < LONGEST_HEADER ? size : LONGEST_HEADER);
    const char *const order = value_of(header, "'fortran_order'");
    *array = (NpyArray){.items = bytes + start + size, .column_major = order[0] == 'T'};
    if (order[0] != 'T' && order[0] != 'F') {
        return refuse_header(error);
    }
    if (!read_type(value_of(header, "'descr'"), array, error) ||
        !read_shape(value_of(header, "'shape'"), array, error)) {
        return false;
    }
    const size_t data_size = file.size - start - size;
    if (array->rows > data_size / array->item_size / array->columns ||
        array->rows * array->columns * array->item_size != data_size) {
        return FAIL(error, ERROR_UNREADABLE,
                    "the .npy file has %zu bytes of data, which is not its %zu x %zu values of %zu "
                    "bytes; was it cut short?",
                    data_size, array->rows, array->columns, array->item_size);
    }
    return true;
}

static double read_item(const NpyArray *array, size_t index) {
    const unsigned char *const item = array->items + index * array->item_size;
    if (array->kind == 'f' && array->item_size == sizeof(double)) {
        union {
            uint64_t bits;
            double value;
        } wide;
        memcpy(&wide.bits, item, sizeof wide.bits);
        wide.bits = array->big_endian ? be64toh(wide.bits) : le64toh(wide.bits);
        return wide.value;
    }
    const uint64_t bits = read_unsigned(item, array->item_size, array->big_endian);
    if (array->kind == 'f') {
        const union {
            uint32_t bits;
            float value;
        } narrow = {(uint32_t)bits};
        return narrow.value;
    }
    if (array->kind == 'i') {
        return array->item_size == 1   ? (int8_t)bits
               : array->item_size == 2 ? (int16_t)bits
               : array->item_size == 4 ? (int32_t)bits
                                       : (double)(int64_t)bits;
    }
    return array->kind == 'b' ? bits != 0 : (double)bits;
}

bool npy_read_rows(const NpyArray *array, size_t first, size_t count, bool allow_nan,
                   double *values, Error *error) {
    const size_t row_step = array->column_major ? 1 : array->columns;
    const size_t column_step = array->column_major ? array->rows : 1;
    for (size_t row = first; row < first + count; row++) {
        for (size_t column = 0; column < array->columns; column++) {
            const double value = read_item(array, row * row_step + column * column_step);
            if (!(fabs(value) <= LIMIT_MAGNITUDE) && !(allow_nan && isnan(value))) {
                number_check(value, error);
                return FAIL_AT(error, "row %zu: column %zu", row + 1, column + 1);
            }
            *values++ = value;
        }
    }
    return true;
}
