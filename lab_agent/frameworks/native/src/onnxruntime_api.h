// The part of ONNX Runtime's C API that the runner uses.
//
// The library gives a table of functions, to which releases only ever add. Each line here has a
// function's place in that table, the oldest release 1.N from which the runner takes it, and its
// signature with every handle as `void *`. They follow `OrtApi` in onnxruntime_c_api.h.
#pragma once

#include "runner.h"

// The first release that takes a provider by its name.
#define OLDEST_RELEASE 12
// The newest that any function below needs.
#define NEWEST_RELEASE 24

// Null for success.
typedef struct OrtStatus *Status;

typedef struct {
    void *const *(*GetApi)(uint32_t release);
    const char *(*GetVersionString)(void);
} OrtApiBase;

#define ORT_FUNCTIONS(F)                                                                           \
    F(2, 12, const char *, GetErrorMessage, Status)                                                \
    F(3, 12, Status, CreateEnv, int severity, const char *log_name, void **env)                    \
    F(6, 12, Status, DisableTelemetryEvents, void *env)                                            \
    F(7, 12, Status, CreateSession, void *env, const char *path, void *options, void **session)    \
    F(9, 12, Status, Run, void *session, void *run_options, const char **input_names,              \
      void **inputs, size_t input_count, const char **output_names, size_t output_count,           \
      void **outputs)                                                                              \
    F(10, 12, Status, CreateSessionOptions, void **options)                                        \
    F(11, 12, Status, SetOptimizedModelFilePath, void *options, const char *path)                  \
    F(14, 12, Status, EnableProfiling, void *options, const char *prefix)                          \
    F(22, 12, Status, SetSessionLogSeverityLevel, void *options, int severity)                     \
    F(24, 12, Status, SetIntraOpNumThreads, void *options, int threads)                            \
    F(30, 12, Status, SessionGetInputCount, void *session, size_t *count)                          \
    F(31, 12, Status, SessionGetOutputCount, void *session, size_t *count)                         \
    F(33, 12, Status, SessionGetInputTypeInfo, void *session, size_t position, void **info)        \
    F(34, 12, Status, SessionGetOutputTypeInfo, void *session, size_t position, void **info)       \
    F(36, 12, Status, SessionGetInputName, void *session, size_t, void *allocator, char **name)    \
    F(37, 12, Status, SessionGetOutputName, void *session, size_t, void *allocator, char **name)   \
    F(48, 12, Status, CreateTensorAsOrtValue, void *allocator, const int64_t *sizes, size_t rank,  \
      int type, void **value)                                                                      \
    F(51, 12, Status, GetTensorMutableData, void *value, void **data)                              \
    F(55, 12, Status, CastTypeInfoToTensorInfo, void *info, void **tensor_info)                    \
    F(56, 12, Status, GetOnnxTypeFromTypeInfo, void *info, int *kind)                              \
    F(60, 12, Status, GetTensorElementType, void *tensor_info, int *type)                          \
    F(61, 12, Status, GetDimensionsCount, void *tensor_info, size_t *rank)                         \
    F(62, 12, Status, GetDimensions, void *tensor_info, int64_t *sizes, size_t rank)               \
    F(63, 12, Status, GetSymbolicDimensions, void *tensor_info, const char **names, size_t rank)   \
    F(65, 12, Status, GetTensorTypeAndShape, void *value, void **tensor_info)                      \
    F(78, 12, Status, GetAllocatorWithDefaultOptions, void **allocator)                            \
    F(95, 12, void, ReleaseSession, void *session)                                                 \
    F(96, 12, void, ReleaseValue, void *value)                                                     \
    F(99, 12, void, ReleaseTensorTypeAndShapeInfo, void *tensor_info)                              \
    F(100, 12, void, ReleaseSessionOptions, void *options)                                         \
    F(110, 12, Status, SessionEndProfiling, void *session, void *allocator, char **path)           \
    F(125, 12, Status, GetAvailableProviders, char ***names, int *count)                           \
    F(127, 12, Status, GetStringTensorElementLength, void *value, size_t position, size_t *length) \
    F(128, 12, Status, GetStringTensorElement, void *value, size_t length, size_t position, void *)\
    F(129, 12, Status, FillStringTensorElement, void *value, const char *text, size_t position)    \
    F(130, 12, Status, AddSessionConfigEntry, void *options, const char *key, const char *value)   \
    F(170, 12, Status, SessionOptionsAppendExecutionProvider_TensorRT_V2, void *options, void *)   \
    F(171, 12, Status, CreateTensorRTProviderOptions, void **)                                     \
    F(172, 12, Status, UpdateTensorRTProviderOptions, void *, const char **, const char **, size_t)\
    F(204, 12, Status, SessionOptionsAppendExecutionProvider_CUDA_V2, void *options, void *)       \
    F(205, 12, Status, CreateCUDAProviderOptions, void **)                                         \
    F(206, 12, Status, UpdateCUDAProviderOptions, void *, const char **, const char **, size_t)    \
    F(216, 12, Status, SessionOptionsAppendExecutionProvider, void *options, const char *name,     \
      const char **keys, const char **values, size_t count)                                        \
    F(220, 13, Status, SessionOptionsAppendExecutionProvider_CANN, void *options, void *)          \
    F(221, 13, Status, CreateCANNProviderOptions, void **)                                         \
    F(222, 13, Status, UpdateCANNProviderOptions, void *, const char **, const char **, size_t)    \
    F(239, 15, Status, SessionOptionsAppendExecutionProvider_Dnnl, void *options, void *)          \
    F(240, 15, Status, CreateDnnlProviderOptions, void **)                                         \
    F(241, 15, Status, UpdateDnnlProviderOptions, void *, const char **, const char **, size_t)    \
    F(153, 12, Status, SessionOptionsAppendExecutionProvider_ROCM, void *options, void *)          \
    F(255, 16, Status, CreateROCMProviderOptions, void **)                                         \
    F(256, 16, Status, UpdateROCMProviderOptions, void *, const char **, const char **, size_t)    \
    F(407, 24, Status, Session_GetEpGraphAssignmentInfo, void *session, void ***parts, size_t *)   \
    F(408, 24, Status, EpAssignedSubgraph_GetEpName, void *part, const char **name)                \
    F(409, 24, Status, EpAssignedSubgraph_GetNodes, void *part, void ***nodes, size_t *count)

// A function that the library is too old for is null.
typedef struct {
    void *library;
    long release;
#define DECLARE(place, since, result, name, ...) result (*name)(__VA_ARGS__);
    ORT_FUNCTIONS(DECLARE)
#undef DECLARE
} OrtApi;

extern OrtApi ort;

static inline void check(Status status) {
    if (status) {
        fail_stage(ort.GetErrorMessage(status));
    }
}

// A model's inputs or its outputs, as Run takes them.
typedef struct {
    size_t count;
    const char **names;
    int *type_numbers;
    void **values;
} Ports;

// onnxruntime.c

Shape shape_in(void *tensor_info);

// onnxruntime_generation.c

// The inputs hold their files. It fills the cache up to the context's depth.
void start_generating(void *session, Ports *inputs, Ports *outputs, const Model *model,
                      const Decoder *decoder);
void generate(void);

// onnxruntime_api.c

// Returns the library's version.
const char *find_ort_functions(const char *path);

// onnxruntime_providers.c

// The provider's full name, such as CUDAExecutionProvider for `cuda`.
const char *find_provider(const char *asked);
void add_provider(void *session_options, const char *provider, Settings settings);
void count_by_provider(void *session, const char *provider, Model *model);
