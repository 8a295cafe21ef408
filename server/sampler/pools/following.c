#include "server/sampler/pools/following.h"

#include "common/design/history/later_scores.h"
#include "server/daemon/compute.h"
#include "server/sampler/pools/pool_prior.h"

#include <stdio.h>
#include <stdlib.h>

static bool add_to_news(const PoolState *pool, uint32_t arm, PoolNews *news, Error *error) {
    const ScheduleLog *const roster = &pool->roster.log;
    const size_t prior_columns = log_prior_width(&news->arms);
    const size_t kernel_columns = log_kernel_width(roster);
    const Entry entry = {.kind = ENTRY_ARM,
                         .id = ids_get(&roster->arm_ids, arm),
                         .kernel =
                             kernel_columns == 0 ? NULL : roster->kernel + arm * kernel_columns,
                         .prior = prior_columns == 0 ? NULL : pool->rows + arm * prior_columns,
                         .price = roster->settings.priced ? roster->prices[arm] : 0,
                         .max_pulls = roster->arms[arm].max_pulls};
    if (!news->is_whole && ids_find(&news->arms.arm_ids, entry.id) != NO_INDEX) {
        return true;
    }
    const Entry retirement = {.kind = ENTRY_RETIRE, .arm = (uint32_t)news->arms.arm_count};
    return log_append(&news->arms, &entry, error) &&
           (!roster->arms[arm].retired || log_append(&news->arms, &retirement, error));
}

typedef struct {
    PoolState *pool;
    PoolNews *news;
} NewsGathering;

static bool gather(void *context, Error *error) {
    PoolState *const pool = ((NewsGathering *)context)->pool;
    PoolNews *const news = ((NewsGathering *)context)->news;
    const ScheduleLog *const roster = &pool->roster.log;
    memcpy(news->id, pool->roster.id, sizeof news->id);
    news->revision = pool_revision(pool);
    news->is_whole = news->since < pool->first_revision;
    news->arms = log_start(&roster->settings);
    news->arms.settings.prior = pool->fit.summary;
    bool ok = pool_prior_complete(pool, error);
    if (news->is_whole) {
        ok = ok && log_reserve_arms(&news->arms, roster->arm_count, error);
        for (uint32_t arm = 0; ok && arm < roster->arm_count; arm++) {
            ok = add_to_news(pool, arm, news, error);
        }
        return ok;
    }
    for (uint64_t index = news->since - pool->first_revision; ok && index < roster->revision;
         index++) {
        ok = add_to_news(pool, roster->entries[index].subject, news, error);
    }
    return ok;
}

static bool read_news(void *news, void *pool, Error *error) {
    return compute_run(gather, &(NewsGathering){pool, news}, error);
}

bool pool_news_fetch(Store *store, const char *pool, uint64_t since, PoolNews *news, Error *error) {
    pool_news_free(news);
    snprintf(news->name, sizeof news->name, "%s", pool);
    news->since = since;
    return store_read(store, pool_key(pool).text, read_news, news, error);
}

void pool_news_free(PoolNews *news) {
    log_free(&news->arms);
    *news = (PoolNews){0};
}

static uint32_t lesser_limit(uint32_t a, uint32_t b) {
    return a == 0 || (b != 0 && b < a) ? b : a;
}

/* Only an experiment that begins with this news has the same fit. */
static bool publish_newcomer(const PoolNews *news, Entry entry, bool is_first, Change *change,
                             Error *error) {
    SamplerState *const experiment = change->state;
    const Settings *const settings = &experiment->schedule.log.settings;
    double row[PRIOR_FIELD_COUNT + PRIOR_MAX_RANK];
    if (!is_first && prior_width(&settings->prior) > 0) {
        prior_translate_row(&news->arms.settings.prior, entry.prior, &settings->prior, row);
        entry.prior = row;
    }
    entry.max_pulls = lesser_limit(entry.max_pulls, (uint32_t)settings->max_pulls);
    return experiment_publish(experiment, &entry, change, error);
}

static bool publish_arm(const PoolNews *news, const Entry *entry, bool is_first, Change *change,
                        Error *error) {
    SamplerState *const experiment = change->state;
    const ScheduleLog *const log = &experiment->schedule.log;
    const bool has_left = news->arms.arms[entry->arm].retired;
    const uint32_t arm = is_first ? NO_INDEX : ids_find(&log->arm_ids, entry->id);
    if (arm == NO_INDEX) {
        return has_left || publish_newcomer(news, *entry, is_first, change, error);
    }
    const Entry repricing = {.kind = ENTRY_PRICE, .arm = arm, .price = entry->price};
    return (!log->settings.priced || log->prices[arm] == entry->price ||
            experiment_publish(experiment, &repricing, change, error)) &&
           experiment_set_absence(arm, ABSENCE_LEFT_POOL, has_left, change, error);
}

bool pool_news_publish(const PoolNews *news, Change *change, Error *error) {
    ScheduleLog *const log = &((SamplerState *)change->state)->schedule.log;
    const bool is_first = log->arm_count == 0;
    bool ok = !is_first || log_reserve_arms(log, news->arms.active_count, error);
    for (uint32_t arm = 0; ok && news->is_whole && arm < log->arm_count; arm++) {
        ok = ids_find(&news->arms.arm_ids, ids_get(&log->arm_ids, arm)) != NO_INDEX ||
             experiment_set_absence(arm, ABSENCE_LEFT_POOL, true, change, error);
    }
    for (uint64_t revision = 1; ok && revision <= news->arms.revision; revision++) {
        const Entry entry = log_entry(&news->arms, revision);
        ok = entry.kind != ENTRY_ARM || publish_arm(news, &entry, is_first, change, error);
    }
    return ok && experiment_keep_link(news->name, news->id, news->revision, change, error);
}

/* Since the news was fetched, the experiment may have had later news, stopped or been replaced. */
static bool follow(void *context, Change *change, Error *error) {
    const PoolNews *const news = context;
    const SamplerState *const experiment = change->state;
    const PoolLink *const link = &experiment->pool;
    return experiment->schedule.log.stopped || strcmp(link->id, news->id) != 0 ||
           link->revision < news->since || link->revision >= news->revision ||
           pool_news_publish(news, change, error);
}

/* Reuses `news` if it starts at the same revision. */
static bool catch_up(Store *store, const char *name, const char *pool, uint64_t since,
                     PoolNews *news, Error *error) {
    return ((news->revision > 0 && news->since == since) ||
            pool_news_fetch(store, pool, since, news, error)) &&
           store_write(store, name, MUST_EXIST, follow, news, error);
}

bool pool_push(Store *store, const char *pool, Followers *followers, Error *error) {
    Summary summary = {0};
    PoolNews news = {0};
    bool ok = store_find_followers(store, pool_key(pool).text, &summary, followers, error);
    size_t kept = 0;
    for (size_t index = 0; ok && index < followers->count; index++) {
        const Follower *const follower = &followers->items[index];
        if (follower->pool_revision >= summary.revision ||
            catch_up(store, follower->name, pool, follower->pool_revision, &news, error)) {
            followers->items[kept++] = *follower;
        } else {
            ok = follower_failed_alone(error);
        }
    }
    followers->count = kept;
    pool_news_free(&news);
    return ok;
}

typedef struct {
    StoreWriter writer;
    void *context;
    bool is_behind;
    char pool[LIMIT_NAME_BYTES + 1];
    uint64_t since;
} CheckedWrite;

static bool write_unless_behind(void *context, Change *change, Error *error) {
    CheckedWrite *const write = context;
    const SamplerState *const experiment = change->state;
    const PoolLink *const link = &experiment->pool;
    if (experiment->schedule.log.settings.pooled && !experiment->schedule.log.stopped) {
        Summary pool;
        if (!change_look_up(change, pool_key(link->name).text, &pool, error)) {
            return false;
        }
        write->is_behind = strcmp(pool.id, link->id) == 0 && pool.revision > link->revision;
        write->since = link->revision;
        memcpy(write->pool, link->name, sizeof write->pool);
    }
    return write->is_behind || write->writer(write->context, change, error);
}

bool write_in_line_with_pool(Store *store, const char *name, StoreWriter writer, void *context,
                             Error *error) {
    CheckedWrite write = {.writer = writer, .context = context};
    if (!store_write(store, name, MUST_EXIST, write_unless_behind, &write, error)) {
        return false;
    }
    if (!write.is_behind) {
        return true;
    }
    PoolNews news = {0};
    const bool ok = catch_up(store, name, write.pool, write.since, &news, error) ||
                    error->kind == ERROR_NOT_FOUND;
    pool_news_free(&news);
    return ok && store_write(store, name, MUST_EXIST, writer, context, error);
}
