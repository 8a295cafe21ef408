/* The head of a request: its target, query, headers and their values. The input is a target on one
 * line, and then lines of NAME:VALUE, or of ?NAME=VALUE for the query. All of it is
 * also read as a query that comes as a body. */
#include "server/http/address.h"
#include "server/http/request/head.h"
#include "server/http/request/header_value.h"
#include "tests/fuzz/fuzz.h"

enum {
    MOST_FIELDS = 32
};

/* libmicrohttpd keeps this type to itself, so here it is what that library would have split. */
struct MHD_Connection {
    struct {
        enum MHD_ValueKind kind;
        const char *name;
        const char *value;
    } fields[MOST_FIELDS];
    int count;
};

int MHD_get_connection_values(struct MHD_Connection *connection, enum MHD_ValueKind kind,
                              MHD_KeyValueIterator iterator, void *iterator_cls) {
    for (int index = 0; index < connection->count; index++) {
        if (connection->fields[index].kind == kind &&
            iterator(iterator_cls, kind, connection->fields[index].name,
                     connection->fields[index].value) == MHD_NO) {
            break;
        }
    }
    return connection->count;
}

static bool lies_within(Text piece, Text whole) {
    return piece.data >= whole.data && piece.data + piece.size <= whole.data + whole.size;
}

/* A form's parts have headers too, so a value may hold any bytes and need not end in NUL. */
static void check_value(Text value) {
    size_t pieces = 0;
    for (Text rest = value; rest.data != NULL; pieces++) {
        REQUIRE(pieces <= value.size && lies_within(header_take(&rest, ';'), value));
    }
    const Text name = header_parameter(value, "name");
    REQUIRE(name.data == NULL || lies_within(name, value));
    const double quality = header_quality(value, "text/csv");
    REQUIRE(quality == -1 || (quality >= 0 && quality <= 1));
}

static void split_fields(char *rest, struct MHD_Connection *connection) {
    while (rest != NULL && connection->count < MOST_FIELDS) {
        char *value = strsep(&rest, "\n");
        const bool is_query = value[0] == '?';
        const char *const name = strsep(&value, is_query ? "=" : ":");
        if (value != NULL) {
            check_value(text_of(value));
        }
        if (is_query || value != NULL) {
            connection->fields[connection->count].kind =
                is_query ? MHD_GET_ARGUMENT_KIND : MHD_HEADER_KIND;
            connection->fields[connection->count].name = is_query ? name + 1 : name;
            connection->fields[connection->count++].value = value;
        }
    }
}

static void check_head(const Head *head) {
    REQUIRE(head->path != NULL && !(head->chunked && head->length > 0));
    /* Without tokens, this is all that keeps out a web page whose name resolves to this machine. */
    if (head->host != NULL && authority_is_loopback(head->host)) {
        const char *const host = head->host + (head->host[0] == '[' ? 1 : 0);
        const char *const rest = host + (strncasecmp(host, "localhost", 9) == 0 ? 9 : 0);
        REQUIRE(rest[strspn(rest, "0123456789.:]")] == '\0');
    }
}

bool fuzz_one(Text input) {
    check_value(input);
    char *const text = strndup(input.data, input.size);
    REQUIRE(text != NULL);
    char *rest = text;
    const char *const target = strsep(&rest, "\n");
    struct MHD_Connection connection = {0};
    split_fields(rest, &connection);
    Error error = {0};
    Head head;
    json_t *query = NULL;
    const bool taken = explained(head_read(&connection, target, &head, &error) &&
                                     head_read_query(&connection, &query, &error),
                                 &error);
    if (taken) {
        check_head(&head);
    }
    explained(head_extend_query(input, &query, &error), &error);
    json_decref(query);
    free(text);
    return taken;
}
