#include "server/store/cache.h"

#include "common/base/clock.h"
#include "common/base/memory.h"

#include <math.h>
#include <pthread.h>
#include <xxhash.h>

enum {
    MAX_EXPERIMENTS = 4096,
    BUCKETS = 4096,
    /* The least recently used, among which the one to go is chosen. */
    CANDIDATES = 64,
    /* An experiment is outsize if it leaves less than this part of the cache to the others. */
    OUTSIZE_LEAVES = 16
};

/* What a reload is taken to cost: a transaction, the records, and whatever a long turn may have
 * worked out and kept. A shorter turn says more about the disk than about the experiment. */
static const double LOAD_SECONDS = 1e-3;
static const double LOAD_SECONDS_PER_BYTE = 2e-9;
static const double LONG_TURN_SECONDS = 0.25;

/* How long an outsize experiment may be idle and keep its place. */
static const double OUTSIZE_IDLE_SECONDS = 120;

typedef struct CacheSlot {
    Cached cached;
    size_t bytes; /* as of the last turn; 0 if it left no state */
    bool busy;    /* someone has the turn; otherwise the slot is in the idle list */
    double since; /* when the last turn began, or ended */
    double longest_turn;
    CallList waiting;
    LIST_ENTRY(CacheSlot) bucket_link;
    TAILQ_ENTRY(CacheSlot) idle_link;
} CacheSlot;

typedef LIST_HEAD(Bucket, CacheSlot) Bucket;
typedef TAILQ_HEAD(SlotList, CacheSlot) SlotList;

struct Cache {
    const Model *model;
    size_t byte_limit;
    pthread_mutex_t mutex; /* over the rest, and over each slot but for its `cached` */
    size_t count;          /* of slots with a state */
    size_t bytes;
    CacheSlot *outsize; /* the one whose bytes do not count against the limit, or NULL */
    SlotList idle;      /* least recently used first */
    Bucket buckets[BUCKETS];
};

Cache *cache_new(const Model *model, size_t byte_limit, Error *error) {
    Cache *const cache = memory_new(1, sizeof *cache, error);
    if (cache != NULL) {
        cache->model = model;
        cache->byte_limit = byte_limit;
        pthread_mutex_init(&cache->mutex, NULL);
        TAILQ_INIT(&cache->idle);
    }
    return cache;
}

void cache_drop_state(Cached *cached) {
    if (cached->state != NULL) {
        cached->model->destroy(cached->state);
    }
    cached->state = NULL;
    cached->position = (JournalPosition){0};
}

static void free_slots(SlotList *slots) {
    CacheSlot *slot = TAILQ_FIRST(slots);
    while (slot != NULL) {
        CacheSlot *const next = TAILQ_NEXT(slot, idle_link);
        cache_drop_state(&slot->cached);
        free(slot);
        slot = next;
    }
}

void cache_free(Cache *cache) {
    if (cache != NULL) {
        free_slots(&cache->idle);
        pthread_mutex_destroy(&cache->mutex);
        free(cache);
    }
}

static CacheSlot *find_or_add(Cache *cache, const char *name, Error *error) {
    const size_t size = strlen(name);
    if (size - key_is_of_pool(name) > LIMIT_NAME_BYTES) {
        error_set(error, ERROR_INVALID, "a name has at most %zu bytes", LIMIT_NAME_BYTES);
        return NULL;
    }
    Bucket *const bucket = &cache->buckets[XXH3_64bits(name, size) % BUCKETS];
    CacheSlot *slot = LIST_FIRST(bucket);
    while (slot != NULL && strcmp(slot->cached.name, name) != 0) {
        slot = LIST_NEXT(slot, bucket_link);
    }
    if (slot == NULL && (slot = memory_new(1, sizeof *slot, error)) != NULL) {
        memcpy(slot->cached.name, name, size + 1);
        slot->cached.model = key_is_of_pool(name) ? cache->model->of_pools : cache->model;
        TAILQ_INIT(&slot->waiting);
        LIST_INSERT_HEAD(bucket, slot, bucket_link);
        TAILQ_INSERT_TAIL(&cache->idle, slot, idle_link);
    }
    return slot;
}

Cached *cache_enter(Cache *cache, const char *name, StoreCall *call) {
    pthread_mutex_lock(&cache->mutex);
    CacheSlot *const slot = find_or_add(cache, name, call->error);
    const bool waits = slot != NULL && slot->busy;
    if (waits) {
        wakeup_prepare(&call->wakeup);
        TAILQ_INSERT_TAIL(&slot->waiting, call, link);
    } else if (slot != NULL) {
        TAILQ_REMOVE(&cache->idle, slot, idle_link);
        slot->busy = true;
        slot->since = clock_seconds();
        call->has_turn = true;
    }
    pthread_mutex_unlock(&cache->mutex);
    if (waits) {
        wakeup_await(&call->wakeup);
    }
    return call->has_turn ? (Cached *)slot : NULL;
}

StoreCall *cache_take_write(Cache *cache, Cached *cached, CallList *taken) {
    CacheSlot *const slot = (CacheSlot *)cached;
    pthread_mutex_lock(&cache->mutex);
    StoreCall *call = TAILQ_FIRST(&slot->waiting);
    while (call != NULL && call->writer == NULL) {
        call = TAILQ_NEXT(call, link);
    }
    if (call != NULL) {
        TAILQ_REMOVE(&slot->waiting, call, link);
        TAILQ_INSERT_TAIL(taken, call, link);
    }
    pthread_mutex_unlock(&cache->mutex);
    return call;
}

void cache_take_failed(Cache *cache, Cached *cached, const Error *error, CallList *taken) {
    CacheSlot *const slot = (CacheSlot *)cached;
    pthread_mutex_lock(&cache->mutex);
    for (StoreCall *call = TAILQ_FIRST(&slot->waiting); call != NULL;
         call = TAILQ_NEXT(call, link)) {
        *call->error = *error;
    }
    TAILQ_CONCAT(taken, &slot->waiting, link);
    pthread_mutex_unlock(&cache->mutex);
}

static void account(Cache *cache, CacheSlot *slot, size_t bytes) {
    cache->count = cache->count - (slot->bytes > 0) + (bytes > 0);
    cache->bytes = cache->bytes - slot->bytes + bytes;
    slot->bytes = bytes;
}

static void evict(Cache *cache, CacheSlot *slot, SlotList *evicted) {
    account(cache, slot, 0);
    cache->outsize = cache->outsize == slot ? NULL : cache->outsize;
    LIST_REMOVE(slot, bucket_link);
    TAILQ_REMOVE(&cache->idle, slot, idle_link);
    TAILQ_INSERT_TAIL(evicted, slot, idle_link);
}

static double reload_seconds(const CacheSlot *slot) {
    return LOAD_SECONDS + LOAD_SECONDS_PER_BYTE * (double)slot->bytes + slot->longest_turn;
}

/* A newcomer takes the place unless it is far smaller, as with a limit that nothing fits under. */
static void place_outsize(Cache *cache, CacheSlot *just_used, SlotList *evicted) {
    CacheSlot *const holder = cache->outsize;
    const bool is_outsize =
        just_used->bytes > cache->byte_limit - cache->byte_limit / OUTSIZE_LEAVES;
    if (holder == NULL || holder == just_used) {
        cache->outsize = is_outsize ? just_used : NULL;
    } else if ((is_outsize && just_used->bytes > holder->bytes / OUTSIZE_LEAVES) ||
               (!holder->busy && just_used->since - holder->since > OUTSIZE_IDLE_SECONDS)) {
        if (!holder->busy) {
            evict(cache, holder, evicted);
        }
        cache->outsize = is_outsize ? just_used : NULL;
    }
}

/* The one just used stays, however large, or each request would load it again. */
static CacheSlot *most_spare(const Cache *cache, const CacheSlot *just_used) {
    CacheSlot *found = NULL;
    double most = -1;
    CacheSlot *slot = TAILQ_FIRST(&cache->idle);
    for (size_t seen = 0; slot != NULL && seen < CANDIDATES; seen++) {
        const double spareness = (just_used->since - slot->since) / reload_seconds(slot);
        if (slot != just_used && slot != cache->outsize && spareness > most) {
            most = spareness;
            found = slot;
        }
        slot = TAILQ_NEXT(slot, idle_link);
    }
    return found;
}

static void make_room(Cache *cache, const CacheSlot *just_used, SlotList *evicted) {
    const size_t beside = cache->outsize == NULL ? 0 : cache->outsize->bytes;
    while (cache->count > MAX_EXPERIMENTS || cache->bytes - beside > cache->byte_limit) {
        CacheSlot *const spare = most_spare(cache, just_used);
        if (spare == NULL) {
            return;
        }
        evict(cache, spare, evicted);
    }
}

/* Returns the call whose turn it now is, if any. */
static StoreCall *pass_turn(Cache *cache, CacheSlot *slot, size_t bytes, SlotList *evicted) {
    pthread_mutex_lock(&cache->mutex);
    const double now = clock_seconds();
    if (now - slot->since > LONG_TURN_SECONDS) {
        slot->longest_turn = fmax(slot->longest_turn, now - slot->since);
    }
    slot->since = now;
    account(cache, slot, bytes);
    StoreCall *const next = TAILQ_FIRST(&slot->waiting);
    if (next != NULL) {
        TAILQ_REMOVE(&slot->waiting, next, link);
        next->has_turn = true;
    } else {
        slot->busy = false;
        TAILQ_INSERT_TAIL(&cache->idle, slot, idle_link);
    }
    if (bytes > 0) {
        place_outsize(cache, slot, evicted);
        make_room(cache, slot, evicted);
    } else if (next == NULL) {
        evict(cache, slot, evicted);
    }
    pthread_mutex_unlock(&cache->mutex);
    return next;
}

void cache_leave(Cache *cache, Cached *cached, CallList *taken) {
    const size_t bytes =
        cached->state == NULL ? 0 : sizeof(CacheSlot) + cached->model->memory(cached->state);
    SlotList evicted = TAILQ_HEAD_INITIALIZER(evicted);
    StoreCall *const next = pass_turn(cache, (CacheSlot *)cached, bytes, &evicted);
    if (next != NULL) {
        wakeup_send(&next->wakeup);
    }
    StoreCall *call = TAILQ_FIRST(taken);
    while (call != NULL) {
        StoreCall *const after = TAILQ_NEXT(call, link);
        wakeup_send(&call->wakeup);
        call = after;
    }
    free_slots(&evicted);
}

void cache_measure(Cache *cache, size_t *experiments, size_t *bytes) {
    pthread_mutex_lock(&cache->mutex);
    *experiments = cache->count;
    *bytes = cache->bytes;
    pthread_mutex_unlock(&cache->mutex);
}
