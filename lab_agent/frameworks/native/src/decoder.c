// Checks that the roles which the command line gives to a decoder's tensors fit the model.
#include "runner.h"

static bool is_one_of(Type type, const char *first, const char *second) {
    return strcmp(type.name, first) == 0 || strcmp(type.name, second) == 0;
}

static void require_values(const Tensor *input, const InputFile *file, uint64_t wanted) {
    if (!input->type.bytes || value_count(file->shape) < wanted) {
        fail(BAD_USAGE, "%s does not hold the %llu numbers that the input %s needs", file->path,
             (unsigned long long)wanted, input->name);
    }
}

static void check_feed(const Decoder *decoder, const Tensor *input, Feed feed) {
    uint64_t given = (uint64_t)decoder->context_depth + decoder->prompt_tokens;
    uint64_t context = given + decoder->generated_tokens;
    if (feed.role == TOKENS) {
        if (!is_one_of(input->type, "int64", "int32")) {
            fail(BAD_USAGE, "The input %s is of type %s, and so takes no tokens", input->name,
                 input->type.name);
        }
        require_values(input, feed.file, decoder->is_forced ? context : given);
    }
    if (feed.role == POSITIONS || feed.role == MASK) {
        require_values(input, feed.file, context);
    }
    if (feed.role == CACHE_FLAG && tensor_bytes(input->type, feed.file->shape) != sizeof(bool)) {
        fail(BAD_USAGE, "The input %s is not one boolean", input->name);
    }
}

void check_decoder(const Decoder *decoder, const Model *model) {
    bool *is_taken = allocate(model->outputs.count, sizeof(bool));
    size_t token_inputs = 0;
    for (size_t i = 0; i < model->inputs.count; i++) {
        Feed feed = decoder->feeds[i];
        check_feed(decoder, &model->inputs.items[i], feed);
        if (feed.role != TOKENS && feed.role != CACHE) {
            continue;
        }
        if (feed.output >= model->outputs.count || is_taken[feed.output]) {
            fail(BAD_USAGE, "The model has no output at position %zu left to feed the input %s",
                 feed.output, model->inputs.items[i].name);
        }
        is_taken[feed.output] = true;
        if (feed.role == TOKENS) {
            token_inputs++;
        }
    }
    if (token_inputs != 1) {
        fail(BAD_USAGE, "--prompt-tokens needs one input that is marked with --tokens");
    }
    const Tensor *logits = &model->outputs.items[decoder->logits];
    if (!is_one_of(logits->type, "float32", "float16")) {
        fail(CANNOT_RUN, "The output %s is of type %s. Tokens are chosen from float32 or float16",
             logits->name, logits->type.name);
    }
}
