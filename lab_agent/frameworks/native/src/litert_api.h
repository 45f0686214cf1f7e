// The part of LiteRT's C API that the runner uses: the compiled model, which is all that the
// makers' libLiteRt exports. It follows the headers in litert/c, with every handle as `void *`.
#pragma once

#include "runner.h"

// It changed the arguments of LiteRtCreateModelFromFile, and added LiteRtCreateModelFromFd.
#define OLDEST_RELEASE "2.1.6"
#define MOST_AXES 8

// 0 for success.
typedef int Status;

enum { HARDWARE_CPU = 1, HARDWARE_GPU = 2, HARDWARE_NPU = 4 };
enum { HOST_MEMORY = 1 };
enum { TO_READ = 0, TO_WRITE = 1 };

typedef struct {
    unsigned rank : 7;
    unsigned has_strides : 1;
    int32_t dimensions[MOST_AXES];
    uint32_t strides[MOST_AXES];
} Layout;

typedef struct {
    int element_type;
    Layout layout;
} RankedType;

typedef struct {
    float scale;
    int64_t zero_point;
} Quantization;

typedef struct {
    int tag;
    struct {
        int type;
        union {
            int64_t number;
            const char *text;
        };
    } value;
} EnvOption;

typedef struct {
    const char *tag;
    int type;
    uint64_t start_us;
    uint64_t elapsed_us;
    size_t memory_before[3];
    size_t memory_after[3];
    uint64_t node;
    uint64_t subgraph;
    int source;
} ProfileEvent;

// Each name lacks its prefix, LiteRt.
#define LITERT_FUNCTIONS(F)                                                                        \
    F(Status, CreateEnvironment, int count, const EnvOption *options, void **env)                  \
    F(Status, CreateModelFromFile, void *env, const char *path, void **model)                      \
    F(void, DestroyModel, void *model)                                                             \
    F(Status, GetMainModelSubgraphIndex, void *model, size_t *position)                            \
    F(Status, GetNumModelSubgraphs, void *model, size_t *count)                                    \
    F(Status, GetModelSubgraph, void *model, size_t position, void **subgraph)                     \
    F(Status, GetNumSubgraphOps, void *subgraph, size_t *count)                                    \
    F(Status, GetNumModelSignatures, void *model, size_t *count)                                   \
    F(Status, GetModelSignature, void *model, size_t position, void **signature)                   \
    F(Status, GetSignatureSubgraph, void *signature, void **subgraph)                              \
    F(Status, GetNumSubgraphInputs, void *subgraph, size_t *count)                                 \
    F(Status, GetNumSubgraphOutputs, void *subgraph, size_t *count)                                \
    F(Status, GetSubgraphInput, void *subgraph, size_t position, void **tensor)                    \
    F(Status, GetSubgraphOutput, void *subgraph, size_t position, void **tensor)                   \
    F(Status, GetTensorName, void *tensor, const char **name)                                      \
    F(Status, GetRankedTensorType, void *tensor, RankedType *type)                                 \
    F(Status, GetPerTensorQuantization, void *tensor, Quantization *quantization)                  \
    F(Status, CreateOptions, void **options)                                                       \
    F(void, DestroyOptions, void *options)                                                         \
    F(Status, SetOptionsHardwareAccelerators, void *options, int hardware)                         \
    F(Status, CreateOpaqueOptions, const char *name, void *text, void (*free)(void *), void **)    \
    F(Status, AddOpaqueOptions, void *options, void *opaque_options)                               \
    F(Status, CreateCompiledModel, void *env, void *model, void *options, void **compiled)         \
    F(void, DestroyCompiledModel, void *compiled)                                                  \
    F(Status, CompiledModelResizeInputTensorNonStrict, void *compiled, size_t signature,           \
      size_t position, const int *sizes, size_t rank)                                              \
    F(Status, GetCompiledModelOutputTensorLayouts, void *compiled, size_t signature, size_t count, \
      Layout *layouts, bool update_allocation)                                                     \
    F(Status, GetCompiledModelInputBufferRequirements, void *, size_t signature, size_t, void **)  \
    F(Status, GetCompiledModelOutputBufferRequirements, void *, size_t signature, size_t, void **) \
    F(Status, CreateManagedTensorBufferFromRequirements, void *env, const RankedType *type,        \
      void *requirements, void **buffer)                                                           \
    F(Status, CreateManagedTensorBuffer, void *env, int kind, const RankedType *type, size_t bytes,\
      void **buffer)                                                                               \
    F(void, DestroyTensorBuffer, void *buffer)                                                     \
    F(Status, GetTensorBufferPackedSize, void *buffer, size_t *bytes)                              \
    F(Status, LockTensorBuffer, void *buffer, void **data, int mode)                               \
    F(Status, UnlockTensorBuffer, void *buffer)                                                    \
    F(Status, RunCompiledModel, void *compiled, size_t signature, size_t input_count,              \
      void **inputs, size_t output_count, void **outputs)                                          \
    F(Status, CompiledModelGetProfiler, void *compiled, void **profiler)                           \
    F(Status, StartProfiler, void *profiler)                                                       \
    F(Status, GetNumProfilerEvents, void *profiler, int *count)                                    \
    F(Status, GetProfilerEvents, void *profiler, int count, ProfileEvent *events)

// Only later releases have these, which say how many operators each accelerator has taken.
#define LITERT_COUNTING_FUNCTIONS(F)                                                               \
    F(Status, CompiledModelGetDelegationMetrics, void *compiled, void **metrics)                   \
    F(Status, GetDelegationMetricsTotalNodeCount, void *metrics, int *count)                       \
    F(Status, GetNumDelegationMetricsAccelerators, void *metrics, size_t *count)                   \
    F(Status, GetDelegationMetricsAccelerator, void *metrics, size_t position, void **accelerator) \
    F(Status, GetAcceleratorDelegationMetricsHardwareType, void *accelerator, int *hardware)       \
    F(Status, GetAcceleratorDelegationMetricsDelegatedNodeCount, void *accelerator, int *count)

typedef struct {
    bool counts_operators;
#define DECLARE(result, name, ...) result (*name)(__VA_ARGS__);
    LITERT_FUNCTIONS(DECLARE)
    LITERT_COUNTING_FUNCTIONS(DECLARE)
#undef DECLARE
} LiteRtApi;

extern LiteRtApi lrt;

// A model's inputs or its outputs, as RunCompiledModel takes them.
typedef struct {
    size_t count;
    RankedType *types;
    void **buffers;
} Ports;

typedef struct {
    int hardware;
    void *env;
    void *compiled;
    size_t signature;
    Ports inputs;
    Ports outputs;
} Session;

// litert_api.c
void find_litert_functions(const char *path);
// A failure's cause is only in the log, so call this between capture_log and release_log.
void check_litert(Status status);
_Noreturn void fail_litert(Status status, const char *log);
Shape shape_of(Layout layout);
Layout layout_of(Shape shape);

// litert_run.c
void bind_litert_buffers(Session *loaded, const Options *options, const Model *model);
void run_litert(void);
int64_t after_litert_run(void);
void find_litert_output_shapes(Tensors *tensors);
void write_litert_output(size_t position, const Tensor *output, FILE *file);
void destroy_litert_buffers(void);

// litert_profile.c
void start_litert_profile(void *compiled, const char *path);
// Forgets the events so far.
void restart_litert_profile(void);
// Returns the bytes that are written so far.
int64_t save_litert_run_profile(void);
void end_litert_profile(const char *path);
