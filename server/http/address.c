#include "server/http/address.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

typedef struct {
    char host[256];
    const char *port; /* NULL where there is none */
} Parts;

static bool is_port(const char *text) {
    const size_t digits = strspn(text, "0123456789");
    return digits > 0 && text[digits] == '\0' && strtoul(text, NULL, 10) <= UINT16_MAX;
}

static bool split(const char *authority, Parts *parts) {
    const size_t bracket = authority[0] == '[' ? 1 : 0;
    const char *const host = authority + bracket;
    const size_t size = strcspn(host, bracket ? "]" : ":");
    if (size >= sizeof parts->host || (bracket && host[size] != ']')) {
        return false;
    }
    memcpy(parts->host, host, size);
    parts->host[size] = '\0';
    const char *const rest = host + size + bracket;
    parts->port = rest[0] == ':' ? rest + 1 : NULL;
    return parts->port == NULL ? rest[0] == '\0' : is_port(parts->port);
}

static bool is_loopback_v4(struct in_addr address) {
    return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

bool authority_is_loopback(const char *authority) {
    Parts parts;
    struct in_addr v4;
    struct in6_addr v6;
    return split(authority, &parts) &&
           ((inet_pton(AF_INET, parts.host, &v4) == 1 && is_loopback_v4(v4)) ||
            (inet_pton(AF_INET6, parts.host, &v6) == 1 && IN6_IS_ADDR_LOOPBACK(&v6)) ||
            strcasecmp(parts.host, "localhost") == 0);
}

bool address_is_loopback(const Address *address) {
    return authority_is_loopback(address_format(address).text);
}

bool address_resolve(const char *authority, uint16_t default_port, Address *address, Error *error) {
    Parts parts;
    /* The resolver would take a bare number for an address. */
    if (!split(authority, &parts) || is_port(authority)) {
        return FAIL(error, ERROR_INVALID,
                    "--listen takes HOST:PORT, such as 127.0.0.1:%u or [::1]:%u", default_port,
                    default_port);
    }
    char usual_port[8];
    snprintf(usual_port, sizeof usual_port, "%u", default_port);
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found = NULL;
    const int failure = getaddrinfo(parts.host[0] == '\0' ? "127.0.0.1" : parts.host,
                                    parts.port == NULL ? usual_port : parts.port, &hints, &found);
    if (failure != 0) {
        return FAIL(error, ERROR_INVALID, "--listen: cannot find %s: %s", parts.host,
                    gai_strerror(failure));
    }
    address->size = found->ai_addrlen;
    memcpy(&address->socket, found->ai_addr, found->ai_addrlen);
    freeaddrinfo(found);
    return true;
}

Authority address_format(const Address *address) {
    char host[NI_MAXHOST] = "";
    char port[NI_MAXSERV] = "";
    getnameinfo((const struct sockaddr *)&address->socket, address->size, host, sizeof host, port,
                sizeof port, NI_NUMERICHOST | NI_NUMERICSERV);
    Authority authority;
    snprintf(authority.text, sizeof authority.text,
             address->socket.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
    return authority;
}

bool address_listen(Address *address, int *listener, Error *error) {
    struct sockaddr *const place = (struct sockaddr *)&address->socket;
    const int on = 1;
    const int fd = socket(place->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        bind(fd, place, address->size) == 0 && listen(fd, SOMAXCONN) == 0 &&
        getsockname(fd, place, &address->size) == 0) {
        *listener = fd;
        return true;
    }
    const int cause = errno;
    if (fd >= 0) {
        close(fd);
    }
    return FAIL(error, ERROR_INVALID, "cannot listen on %s: %s; --listen chooses another address",
                address_format(address).text, strerror(cause));
}
