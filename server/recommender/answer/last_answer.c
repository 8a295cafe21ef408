#include "server/recommender/answer/last_answer.h"

#include "common/base/memory.h"

#include <pthread.h>
#include <stdatomic.h>

struct LastAnswer {
    atomic_size_t holders;
    pthread_mutex_t lock;
    Buffer text;          /* the question, then the reply */
    size_t question_size; /* 0 while there is none */
};

LastAnswer *last_answer_new(Error *error) {
    LastAnswer *const last = memory_new(1, sizeof *last, error);
    if (last != NULL) {
        atomic_init(&last->holders, 1);
        pthread_mutex_init(&last->lock, NULL);
    }
    return last;
}

LastAnswer *last_answer_share(LastAnswer *last) {
    atomic_fetch_add(&last->holders, 1);
    return last;
}

void last_answer_release(LastAnswer *last) {
    if (last != NULL && atomic_fetch_sub(&last->holders, 1) == 1) {
        pthread_mutex_destroy(&last->lock);
        buffer_free(&last->text);
        free(last);
    }
}

bool last_answer_recall(LastAnswer *last, Text question, Buffer *out) {
    pthread_mutex_lock(&last->lock);
    const size_t size = last->question_size;
    const bool found = size > 0 && text_equal(question, (Text){last->text.data, size});
    if (found) {
        buffer_add(out, last->text.data + size, last->text.size - size);
    }
    pthread_mutex_unlock(&last->lock);
    return found;
}

bool last_answer_keep(LastAnswer *last, Text question, Text reply, Error *error) {
    Buffer text = {0};
    buffer_add(&text, question.data, question.size);
    buffer_add(&text, reply.data, reply.size);
    const bool ok = buffer_ok(&text, error);
    if (ok) {
        pthread_mutex_lock(&last->lock);
        const Buffer old = last->text;
        last->text = text;
        last->question_size = question.size;
        pthread_mutex_unlock(&last->lock);
        text = old;
    }
    buffer_free(&text);
    return ok;
}

size_t last_answer_memory(LastAnswer *last) {
    if (last == NULL) {
        return 0;
    }
    pthread_mutex_lock(&last->lock);
    const size_t bytes = sizeof *last + last->text.capacity;
    pthread_mutex_unlock(&last->lock);
    return bytes;
}
