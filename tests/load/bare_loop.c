// The least that times a model, for bench_runner.py to hold the native runner against.
//
// Usage: bare_loop LIBRARY MODEL FILE SIZE...
//
// The model has one input, of floats, and one output. The program takes turns, with one thread, and
// writes each run's microseconds to times.txt. Of the runner it has only the runtimes'
// declarations. It is for ONNX Runtime, or with -DLITERT for LiteRT.
#include <assert.h>

#ifdef LITERT
#include "litert_api.h"
#else
#include "onnxruntime_api.h"
#endif

#define MOST_RUNS 100000
#define MUST(call) assert(!(call))

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static void read_input(const char *path, void *data, size_t count) {
    assert(fread(data, sizeof(float), count, fopen(path, "rb")) == count);
}

#ifdef LITERT

static LiteRtApi api;
static void *compiled;
static void *input;
static void *output;

static void load(void *library, const char *path, const char *file, Shape shape, size_t count) {
#define FIND(result, name, ...) api.name = dlsym(library, "LiteRt" #name);
    LITERT_FUNCTIONS(FIND)
    void *env, *model, *options, *needs, *data;
    const EnvOption quiet_and_only_cpu[] = {{25, {2, .number = 3}}, {24, {2, .number = 1}}};
    MUST(api.CreateEnvironment(2, quiet_and_only_cpu, &env));
    MUST(api.CreateModelFromFile(env, path, &model));
    MUST(api.CreateOptions(&options));
    MUST(api.SetOptionsHardwareAccelerators(options, HARDWARE_CPU));
    MUST(api.CreateCompiledModel(env, model, options, &compiled));
    // The output has the input's shape.
    RankedType type = {.element_type = 1, .layout.rank = (unsigned)shape.rank};
    for (size_t axis = 0; axis < shape.rank; axis++) {
        type.layout.dimensions[axis] = (int32_t)shape.sizes[axis];
    }
    MUST(api.GetCompiledModelInputBufferRequirements(compiled, 0, 0, &needs));
    MUST(api.CreateManagedTensorBufferFromRequirements(env, &type, needs, &input));
    MUST(api.GetCompiledModelOutputBufferRequirements(compiled, 0, 0, &needs));
    MUST(api.CreateManagedTensorBufferFromRequirements(env, &type, needs, &output));
    MUST(api.LockTensorBuffer(input, &data, TO_WRITE));
    read_input(file, data, count);
    MUST(api.UnlockTensorBuffer(input));
}

static void run(void) {
    MUST(api.RunCompiledModel(compiled, 0, 1, &input, 1, &output));
}

#else

static OrtApi api;
static void *session;
static char *input_name;
static char *output_name;
static void *input;

static void load(void *library, const char *path, const char *file, Shape shape, size_t count) {
    const OrtApiBase *(*get_base)(void) = dlsym(library, "OrtGetApiBase");
    void *const *table = get_base()->GetApi(NEWEST_RELEASE);
#define FIND(place, since, result, name, ...) api.name = table[place];
    ORT_FUNCTIONS(FIND)
    void *env, *options, *allocator, *data;
    MUST(api.CreateEnv(4, "bare", &env));
    MUST(api.CreateSessionOptions(&options));
    MUST(api.SetIntraOpNumThreads(options, 1));
    MUST(api.CreateSession(env, path, options, &session));
    MUST(api.GetAllocatorWithDefaultOptions(&allocator));
    MUST(api.SessionGetInputName(session, 0, allocator, &input_name));
    MUST(api.SessionGetOutputName(session, 0, allocator, &output_name));
    MUST(api.CreateTensorAsOrtValue(allocator, shape.sizes, shape.rank, 1, &input));
    MUST(api.GetTensorMutableData(input, &data));
    read_input(file, data, count);
}

static void run(void) {
    void *output = NULL;
    MUST(api.Run(session, NULL, (const char **)&input_name, &input, 1, (const char **)&output_name,
                 1, &output));
    api.ReleaseValue(output);
}

#endif

static bool wait_for_line(int *runs) {
    return write(3, "ready\n", 6) == 6 && scanf("%d", runs) == 1;
}

int main(int argument_count, char **arguments) {
    setenv("ORT_DISABLE_TELEMETRY", "1", true);
    int64_t sizes[8];
    Shape shape = {0, sizes};
    size_t value_count = 1;
    for (int i = 4; i < argument_count; i++) {
        sizes[shape.rank++] = atoi(arguments[i]);
        value_count *= (size_t)atoi(arguments[i]);
    }
    int runs;
    assert(wait_for_line(&runs));
    load(dlopen(arguments[1], RTLD_LAZY), arguments[2], arguments[3], shape, value_count);

    static double times[MOST_RUNS];
    int count = 0;
    while (wait_for_line(&runs)) {
        for (int i = 0; i < runs && count < MOST_RUNS; i++) {
            double started = now();
            run();
            times[count++] = now() - started;
        }
    }
    FILE *file = fopen("times.txt", "w");
    for (int i = 0; i < count; i++) {
        fprintf(file, "%.3f\n", times[i]);
    }
    fclose(file);
    _exit(0);
}
