// Starts ONNX Runtime's execution providers, and counts the operators that each has taken.
#include "onnxruntime_api.h"

#define SUFFIX "ExecutionProvider"
#define FIRST_RELEASE_WITH_FULL_NAMES 23

static char *without_suffix(const char *provider) {
    char *name = format_text("%s", provider);
    size_t length = strlen(name);
    if (length > strlen(SUFFIX) && strcasecmp(name + length - strlen(SUFFIX), SUFFIX) == 0) {
        name[length - strlen(SUFFIX)] = '\0';
    }
    return name;
}

static char *in_lower_case(char *name) {
    for (char *letter = name; *letter; letter++) {
        if (*letter >= 'A' && *letter <= 'Z') {
            *letter = (char)(*letter - 'A' + 'a');
        }
    }
    return name;
}

const char *find_provider(const char *asked) {
    char **providers;
    int count;
    check(ort.GetAvailableProviders(&providers, &count));
    const char *wanted = without_suffix(asked);
    const char *known = "";
    for (int i = 0; i < count; i++) {
        const char *name = in_lower_case(without_suffix(providers[i]));
        if (strcasecmp(name, wanted) == 0) {
            return providers[i];
        }
        known = format_text("%s%s%s", known, i ? ", " : "", name);
    }
    fail(CANNOT_LOAD, "This build of ONNX Runtime has no provider \"%s\". It has: %s", asked,
         known);
}

// NNAPI takes bits in place of options. These are the names of nnapi_provider_factory.h.
static uint32_t nnapi_bit(const char *key, const char *value) {
    const char *keys[] = {"use_fp16", "use_nchw", "cpu_disabled", "cpu_only"};
    bool is_on = strcmp(value, "1") == 0 || strcasecmp(value, "true") == 0;
    bool is_off = strcmp(value, "0") == 0 || strcasecmp(value, "false") == 0;
    for (size_t bit = 0; bit < COUNT(keys); bit++) {
        if (strcmp(key, keys[bit]) == 0 && (is_on || is_off)) {
            return is_on ? 1u << bit : 0;
        }
    }
    fail(CANNOT_LOAD,
         "NNAPI does not take %s=%s. It takes use_fp16, use_nchw, cpu_disabled and cpu_only, "
         "each as 1 or 0",
         key, value);
}

static void add_nnapi(void *session_options, Settings settings) {
    Status (*append)(void *, uint32_t);
    append = dlsym(ort.library, "OrtSessionOptionsAppendExecutionProvider_Nnapi");
    if (!append) {
        fail_stage("the library does not export its NNAPI provider");
    }
    uint32_t flags = 0;
    for (size_t i = 0; i < settings.count; i++) {
        flags |= nnapi_bit(settings.keys[i], settings.values[i]);
    }
    check(append(session_options, flags));
}

// Some providers have functions of their own. Returns whether this is one of them.
static bool add_by_functions(void *session_options, const char *name, Settings settings) {
    const struct {
        const char *name;
        Status (*create)(void **);
        Status (*update)(void *, const char **, const char **, size_t);
        Status (*append)(void *, void *);
    } providers[] = {
        {"CUDA", ort.CreateCUDAProviderOptions, ort.UpdateCUDAProviderOptions,
         ort.SessionOptionsAppendExecutionProvider_CUDA_V2},
        {"Tensorrt", ort.CreateTensorRTProviderOptions, ort.UpdateTensorRTProviderOptions,
         ort.SessionOptionsAppendExecutionProvider_TensorRT_V2},
        {"CANN", ort.CreateCANNProviderOptions, ort.UpdateCANNProviderOptions,
         ort.SessionOptionsAppendExecutionProvider_CANN},
        {"Dnnl", ort.CreateDnnlProviderOptions, ort.UpdateDnnlProviderOptions,
         ort.SessionOptionsAppendExecutionProvider_Dnnl},
        {"ROCM", ort.CreateROCMProviderOptions, ort.UpdateROCMProviderOptions,
         ort.SessionOptionsAppendExecutionProvider_ROCM},
    };
    for (size_t i = 0; i < COUNT(providers); i++) {
        if (strcmp(providers[i].name, name) != 0 || !providers[i].create) {
            continue;
        }
        void *provider_options;
        check(providers[i].create(&provider_options));
        check(
            providers[i].update(provider_options, settings.keys, settings.values, settings.count));
        check(providers[i].append(session_options, provider_options));
        return true;
    }
    return false;
}

// Older releases know a provider by a short name, which is not always spelt as in its full one.
static const char *name_to_append(const char *provider) {
    if (ort.release >= FIRST_RELEASE_WITH_FULL_NAMES) {
        return provider;
    }
    const char *name = without_suffix(provider);
    const char *respelt[] = {"XNNPACK", "AZURE", "WebGPU"};
    for (size_t i = 0; i < COUNT(respelt); i++) {
        if (strcasecmp(name, respelt[i]) == 0) {
            return respelt[i];
        }
    }
    return name;
}

void add_provider(void *session_options, const char *provider, Settings settings) {
    const char *name = without_suffix(provider);
    if (strcmp(name, "CPU") == 0) {
        if (settings.count) {
            fail(CANNOT_LOAD, "The provider cpu takes no options, such as %s", settings.keys[0]);
        }
    } else if (strcmp(name, "Nnapi") == 0) {
        add_nnapi(session_options, settings);
    } else if (!add_by_functions(session_options, name, settings)) {
        check(ort.SessionOptionsAppendExecutionProvider(session_options, name_to_append(provider),
                                                        settings.keys, settings.values,
                                                        settings.count));
    }
}

void count_by_provider(void *session, const char *provider, Model *model) {
    void **parts;
    size_t part_count;
    // A library that is built for the .ort format alone has the function, and refuses.
    bool counts = ort.Session_GetEpGraphAssignmentInfo &&
                  !ort.Session_GetEpGraphAssignmentInfo(session, &parts, &part_count);
    // Nothing is recorded for a .ort file either.
    if (!counts || part_count == 0) {
        count_operators(model, provider, UNCOUNTED);
        return;
    }
    for (size_t i = 0; i < part_count; i++) {
        const char *name;
        void **nodes;
        size_t node_count;
        check(ort.EpAssignedSubgraph_GetEpName(parts[i], &name));
        check(ort.EpAssignedSubgraph_GetNodes(parts[i], &nodes, &node_count));
        count_operators(model, name, (long)node_count);
    }
}
