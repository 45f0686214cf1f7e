// Reads the command line.
#include "runner.h"

#define LARGEST_COUNT INT32_MAX

static int64_t read_number(const char *flag, const char *text, int64_t largest) {
    char *end;
    long long number = strtoll(text, &end, 10);
    if (end == text || *end || number < 0 || number > largest) {
        fail(BAD_USAGE, "%s takes a whole number from 0 to %lld, not \"%s\"", flag,
             (long long)largest, text);
    }
    return number;
}

static size_t read_count(const char *flag, const char *text) {
    return (size_t)read_number(flag, text, LARGEST_COUNT);
}

static double read_seconds(const char *flag, const char *text) {
    char *end;
    double seconds = strtod(text, &end);
    if (*end || !(seconds > 0)) {
        fail(BAD_USAGE, "%s takes a number above 0, not \"%s\"", flag, text);
    }
    return seconds;
}

// Ends the text at the first `mark`, and returns what followed it.
static char *split(const char *flag, char *text, char mark) {
    char *found = strchr(text, mark);
    if (!found) {
        fail(BAD_USAGE, "%s takes two parts with \"%c\" between, not \"%s\"", flag, mark, text);
    }
    *found = '\0';
    return found + 1;
}

static InputFile read_input(const char *flag, char *text) {
    InputFile input = {.path = split(flag, text, ':')};
    input.shape.sizes = allocate(strlen(text), sizeof(int64_t));
    char *rest;
    for (char *size = strtok_r(text, ",", &rest); size; size = strtok_r(NULL, ",", &rest)) {
        input.shape.sizes[input.shape.rank++] = read_number(flag, size, LARGEST_COUNT);
    }
    return input;
}

static OutputFile read_output(const char *flag, char *text) {
    const char *path = split(flag, text, ':');
    return (OutputFile){read_count(flag, text), path};
}

static void add_setting(Settings *settings, const char *flag, char *text) {
    size_t last = settings->count++;
    settings->keys = reallocate(settings->keys, settings->count, sizeof(char *));
    settings->values = reallocate(settings->values, settings->count, sizeof(char *));
    settings->values[last] = split(flag, text, '=');
    settings->keys[last] = text;
}

// Gives a role to the last --input.
static Feed *mark_input(Options *options, const char *flag, Role role) {
    if (!options->input_count) {
        fail(BAD_USAGE, "%s comes after the --input that it describes", flag);
    }
    size_t last = options->input_count - 1;
    options->decoder.feeds[last] = (Feed){.role = role, .file = &options->inputs[last]};
    return &options->decoder.feeds[last];
}

static bool read_decoder_value(Options *options, const char *flag, const char *value) {
    Decoder *decoder = &options->decoder;
    if (strcmp(flag, "--prompt-tokens") == 0) {
        decoder->prompt_tokens = read_count(flag, value);
    } else if (strcmp(flag, "--generated-tokens") == 0) {
        decoder->generated_tokens = read_count(flag, value);
    } else if (strcmp(flag, "--context-depth") == 0) {
        decoder->context_depth = read_count(flag, value);
    } else if (strcmp(flag, "--tokens") == 0) {
        decoder->logits = read_count(flag, value);
        mark_input(options, flag, TOKENS)->output = decoder->logits;
    } else if (strcmp(flag, "--cache") == 0) {
        mark_input(options, flag, CACHE)->output = read_count(flag, value);
    } else {
        return false;
    }
    return true;
}

static bool read_switch(Options *options, const char *flag) {
    if (strcmp(flag, "--describe") == 0) {
        options->describe = true;
    } else if (strcmp(flag, "--later-load") == 0) {
        options->later_load = true;
    } else if (strcmp(flag, "--bind-threads") == 0) {
        options->bind_threads = true;
    } else if (strcmp(flag, "--forced") == 0) {
        options->decoder.is_forced = true;
    } else if (strcmp(flag, "--positions") == 0) {
        mark_input(options, flag, POSITIONS);
    } else if (strcmp(flag, "--mask") == 0) {
        mark_input(options, flag, MASK);
    } else if (strcmp(flag, "--cache-flag") == 0) {
        mark_input(options, flag, CACHE_FLAG);
    } else {
        return false;
    }
    return true;
}

static void read_value(Options *options, const char *flag, char *value) {
    if (strcmp(flag, "--report") == 0) {
        options->report = value;
    } else if (strcmp(flag, "--input") == 0) {
        options->inputs[options->input_count++] = read_input(flag, value);
    } else if (strcmp(flag, "--output") == 0) {
        options->outputs[options->output_count++] = read_output(flag, value);
    } else if (strcmp(flag, "--warmup") == 0) {
        options->warmup = read_count(flag, value);
    } else if (strcmp(flag, "--runs") == 0) {
        options->runs = read_count(flag, value);
    } else if (strcmp(flag, "--seconds") == 0) {
        options->seconds = read_seconds(flag, value);
    } else if (strcmp(flag, "--fewest-runs") == 0) {
        options->fewest_runs = read_count(flag, value);
    } else if (strcmp(flag, "--duration") == 0) {
        options->duration = read_seconds(flag, value);
    } else if (strcmp(flag, "--threads") == 0) {
        options->threads = (int)read_count(flag, value);
    } else if (strcmp(flag, "--profile") == 0) {
        options->profile = value;
    } else if (strcmp(flag, "--profile-memory") == 0) {
        options->profile_memory = read_number(flag, value, INT64_MAX / 2);
    } else if (strcmp(flag, "--provider") == 0) {
        options->provider = value;
    } else if (strcmp(flag, "--provider-option") == 0) {
        add_setting(&options->provider_options, flag, value);
    } else if (strcmp(flag, "--session-option") == 0) {
        add_setting(&options->session_options, flag, value);
    } else if (strcmp(flag, "--optimized-model") == 0) {
        options->optimized_model = value;
    } else if (strcmp(flag, "--accelerator") == 0) {
        options->accelerator = value;
    } else if (!read_decoder_value(options, flag, value)) {
        fail(BAD_USAGE, "The runner has no option %s", flag);
    }
}

Options read_options(int count, char **arguments) {
    const char *usage = "Usage: ailab-runner RUNTIME LIBRARY MODEL --report FILE [OPTIONS]";
    if (count < 4) {
        fail(BAD_USAGE, "%s", usage);
    }
    Options options = {
        .runtime = arguments[1],
        .library = arguments[2],
        .model = arguments[3],
        .inputs = allocate((size_t)count, sizeof(InputFile)),
        .outputs = allocate((size_t)count, sizeof(OutputFile)),
        .runs = 1,
        .fewest_runs = 1,
        .takes_turns = getenv("AILAB_TURNS") != NULL,
        .provider = "cpu",
        .accelerator = "cpu",
        .decoder.feeds = allocate((size_t)count, sizeof(Feed)),
    };
    for (int i = 4; i < count; i++) {
        const char *flag = arguments[i];
        if (read_switch(&options, flag)) {
            continue;
        }
        if (++i == count) {
            fail(BAD_USAGE, "%s has no value", flag);
        }
        read_value(&options, flag, arguments[i]);
    }
    if (!options.report) {
        fail(BAD_USAGE, "%s", usage);
    }
    if (options.decoder.prompt_tokens && strcmp(options.runtime, onnxruntime.name) != 0) {
        fail(BAD_USAGE, "The runner generates tokens only with onnxruntime");
    }
    return options;
}
