/* HOST:PORT, as --listen and the Host header give it, and the socket that listens there. */
#ifndef BLINDPICK_HTTP_ADDRESS_H
#define BLINDPICK_HTTP_ADDRESS_H

#include "common/base/error.h"

#include <netdb.h>
#include <stdint.h>
#include <sys/socket.h>

typedef struct {
    struct sockaddr_storage socket;
    socklen_t size;
} Address;

typedef struct {
    char text[NI_MAXHOST + NI_MAXSERV + 3];
} Authority;

/* HOST, HOST:PORT or :PORT, with an IPv6 host in brackets. The host defaults to 127.0.0.1. */
bool address_resolve(const char *authority, uint16_t default_port, Address *address, Error *error);

bool address_is_loopback(const Address *address);
Authority address_format(const Address *address);

/* Gives a socket for the caller to close. Where the port was 0, `address` gets the one taken. */
bool address_listen(Address *address, int *listener, Error *error);

/* Whether it is localhost or a loopback address in digits. No name is looked up. */
bool authority_is_loopback(const char *authority);

#endif
