// Generates tokens with a decoder: a step for the prompt, and then one for each further token.
#include "onnxruntime_api.h"

#define LOG2_MOST_FILLING_STEPS 4

Generated generated;

static void *session;
static void *allocator;
static Ports *inputs;
static Ports *outputs;
static const Model *model;
static const Decoder *decoder;
// What a step gives to each input, and what the step before it left in each output.
static void **fed;
static void **earlier;

static void *data_of(void *value) {
    void *data;
    check(ort.GetTensorMutableData(value, &data));
    return data;
}

static void *new_input(size_t input, Shape shape, const void *data) {
    void *value;
    check(ort.CreateTensorAsOrtValue(allocator, shape.sizes, shape.rank,
                                     inputs->type_numbers[input], &value));
    memcpy(data_of(value), data, tensor_bytes(model->inputs.items[input].type, shape));
    return value;
}

static void *new_row(size_t input, const void *data, size_t count) {
    int64_t sizes[] = {1, (int64_t)count};
    return new_input(input, (Shape){COUNT(sizes), sizes}, data);
}

static void *part_of_file(size_t input, size_t first, size_t count) {
    const char *row = data_of(inputs->values[input]);
    return new_row(input, row + first * model->inputs.items[input].type.bytes, count);
}

// A step with no `token` from the one before it reads the file's, and starts from the bound cache.
static void *value_for(size_t input, size_t past, size_t count, const int64_t *token) {
    Feed feed = decoder->feeds[input];
    switch (feed.role) {
    case TOKENS:
        if (!token || decoder->is_forced) {
            return part_of_file(input, past, count);
        }
        // Every target is little-endian, so an int32 is the first half of an int64.
        return new_row(input, token, 1);
    case POSITIONS:
        return part_of_file(input, past, count);
    case MASK:
        return part_of_file(input, 0, past + count);
    case CACHE_FLAG:
        return new_input(input, feed.file->shape, &(bool){past > 0});
    case CACHE:
        return token ? earlier[feed.output] : inputs->values[input];
    default:
        return inputs->values[input];
    }
}

static void release(void **value) {
    ort.ReleaseValue(*value);
    *value = NULL;
}

static void step(size_t past, size_t count, const int64_t *token) {
    // A prompt's logits may be larger than the cache.
    release(&outputs->values[decoder->logits]);
    for (size_t i = 0; i < outputs->count; i++) {
        earlier[i] = outputs->values[i];
        outputs->values[i] = NULL;
        if (!token) {
            release(&earlier[i]);
        }
    }
    for (size_t i = 0; i < inputs->count; i++) {
        fed[i] = value_for(i, past, count, token);
    }
    check(ort.Run(session, NULL, inputs->names, fed, inputs->count, outputs->names, outputs->count,
                  outputs->values));
    for (size_t i = 0; i < inputs->count; i++) {
        Role role = decoder->feeds[i].role;
        if (role != CACHE && role != FIXED) {
            release(&fed[i]);
        }
    }
    for (size_t i = 0; i < outputs->count; i++) {
        release(&earlier[i]);
    }
}

// Floats of any width have the order of their magnitudes' bits, turned round where the sign is set.
static int32_t rank_of(const void *scores, size_t position, size_t bytes) {
    if (bytes == 2) {
        int16_t bits = ((const int16_t *)scores)[position];
        return bits < 0 ? -(bits & INT16_MAX) : bits;
    }
    int32_t bits = ((const int32_t *)scores)[position];
    return bits < 0 ? -(bits & INT32_MAX) : bits;
}

// Of the last token's scores, the first that is highest.
static int64_t likeliest_token(void) {
    void *logits = outputs->values[decoder->logits];
    void *info;
    check(ort.GetTensorTypeAndShape(logits, &info));
    Shape shape = shape_in(info);
    ort.ReleaseTensorTypeAndShapeInfo(info);
    size_t count = value_count(shape);
    if (!shape.rank || !count) {
        fail_stage("its logits have no row of scores");
    }
    size_t vocabulary = (size_t)shape.sizes[shape.rank - 1];
    free(shape.sizes);

    size_t bytes = model->outputs.items[decoder->logits].type.bytes;
    const char *scores = (const char *)data_of(logits) + (count - vocabulary) * bytes;
    size_t best = 0;
    int32_t best_rank = INT32_MIN;
    for (size_t i = 0; i < vocabulary; i++) {
        int32_t rank = rank_of(scores, i, bytes);
        if (rank > best_rank) {
            best = i;
            best_rank = rank;
        }
    }
    return (int64_t)best;
}

void generate(void) {
    size_t past = decoder->context_depth;
    size_t count = decoder->prompt_tokens;
    const int64_t *token = NULL;
    double started = microseconds(CLOCK_MONOTONIC);
    for (size_t i = 0; i < generated.token_count; i++) {
        step(past, count, token);
        generated.tokens[i] = likeliest_token();
        token = &generated.tokens[i];
        past += count;
        count = 1;

        double now = microseconds(CLOCK_MONOTONIC);
        add_sample(&generated.steps, now - started);
        started = now;
    }
}

// The runtime never writes to an input, so every generation can start from this one cache.
static void keep_cache(void) {
    for (size_t i = 0; i < inputs->count; i++) {
        Feed feed = decoder->feeds[i];
        if (feed.role == CACHE) {
            release(&inputs->values[i]);
            inputs->values[i] = outputs->values[feed.output];
            outputs->values[feed.output] = NULL;
        }
    }
}

// A step's memory grows with its tokens, so one step for the whole context would decide the peak.
static void fill_context(void) {
    size_t depth = decoder->context_depth;
    size_t most = (depth >> LOG2_MOST_FILLING_STEPS) + 1;
    if (most < decoder->prompt_tokens) {
        most = decoder->prompt_tokens;
    }
    for (size_t past = 0; past < depth; past += most) {
        size_t left = depth - past;
        step(past, left < most ? left : most, NULL);
        keep_cache();
    }
}

void start_generating(void *loaded, Ports *bound, Ports *results, const Model *described,
                      const Decoder *asked) {
    check_decoder(asked, described);
    check(ort.GetAllocatorWithDefaultOptions(&allocator));
    session = loaded;
    inputs = bound;
    outputs = results;
    model = described;
    decoder = asked;
    fed = allocate(inputs->count, sizeof(void *));
    earlier = allocate(outputs->count, sizeof(void *));
    generated.token_count = 1 + decoder->generated_tokens;
    generated.tokens = allocate(generated.token_count, sizeof(int64_t));
    fill_context();
}
