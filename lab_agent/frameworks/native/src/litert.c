// Runs a .tflite model with LiteRT.
#include "litert_api.h"

// Of LiteRtEnvOptionTag, LiteRtAnyType and LiteRtLogSeverity.
enum { PLUGIN_FOLDER = 0, DISPATCH_FOLDER = 1, LIBRARY_FOLDER = 22, REGISTER = 24, SEVERITY = 25 };
enum { ANY_NUMBER = 2, ANY_TEXT = 8 };
enum { LOG_WARNINGS = 2, LOG_ERRORS = 3 };

// By LiteRtElementType.
static const Type TYPES[] = {
    [1] = {"float32", 4},   [2] = {"int32", 4},    [3] = {"uint8", 1},    [4] = {"int64", 8},
    [5] = {"string", 0},    [6] = {"bool", 1},     [7] = {"int16", 2},    [8] = {"complex64", 8},
    [9] = {"int8", 1},      [10] = {"float16", 2}, [11] = {"float64", 8}, [12] = {"complex128", 16},
    [13] = {"uint64", 8},   [16] = {"uint32", 4},  [17] = {"uint16", 2},  [18] = {"int4", 0},
    [19] = {"bfloat16", 2}, [21] = {"uint4", 0},
};

static Session session;
static void *file_model;
static void *subgraph;

static const char *unit_name(int hardware_set) {
    if (hardware_set & HARDWARE_NPU) {
        return "npu";
    }
    return hardware_set & HARDWARE_GPU ? "gpu" : "cpu";
}

static int find_hardware(const char *name) {
    const int kinds[] = {HARDWARE_CPU, HARDWARE_GPU, HARDWARE_NPU};
    for (size_t i = 0; i < COUNT(kinds); i++) {
        if (strcmp(unit_name(kinds[i]), name) == 0) {
            return kinds[i];
        }
    }
    fail(BAD_USAGE, "--accelerator takes cpu, gpu or npu, not \"%s\"", name);
}

// An accelerator that cannot start fails no call, so only the log tells why it took no operator.
static const char *pass_on_log(void) {
    const char *log = release_log();
    if (session.hardware != HARDWARE_CPU) {
        ssize_t written = write(STDERR_FILENO, log, strlen(log));
        (void)written;
    }
    return log;
}

static void start(const Options *options, Model *model) {
    (void)model;
    session.hardware = find_hardware(options->accelerator);
    find_litert_functions(options->library);
    int folder_length = (int)(file_name(options->library) - options->library);
    const char *folder = folder_length ? format_text("%.*s", folder_length, options->library) : ".";
    int severity = session.hardware == HARDWARE_CPU ? LOG_ERRORS : LOG_WARNINGS;
    const EnvOption settings[] = {
        {SEVERITY, {ANY_NUMBER, .number = severity}},
        // By default it loads every accelerator, whose memory would count as the model's.
        {REGISTER, {ANY_NUMBER, .number = session.hardware | HARDWARE_CPU}},
        {LIBRARY_FOLDER, {ANY_TEXT, .text = folder}},
        {PLUGIN_FOLDER, {ANY_TEXT, .text = folder}},
        {DISPATCH_FOLDER, {ANY_TEXT, .text = folder}},
    };
    // The last two are for an NPU. With them, each load would search the folder.
    int count = (int)COUNT(settings) - (session.hardware == HARDWARE_NPU ? 0 : 2);
    capture_log();
    check_litert(lrt.CreateEnvironment(count, settings, &session.env));
    pass_on_log();
}

// The text is TOML, and the runtime frees it.
static void add_options(void *options, const char *name, char *text) {
    void *opaque_options;
    check_litert(lrt.CreateOpaqueOptions(name, text, free, &opaque_options));
    check_litert(lrt.AddOpaqueOptions(options, opaque_options));
}

// The main subgraph's signature, or else the first.
static void choose_signature(void) {
    size_t main_position;
    void *main_subgraph;
    check_litert(lrt.GetMainModelSubgraphIndex(file_model, &main_position));
    check_litert(lrt.GetModelSubgraph(file_model, main_position, &main_subgraph));
    check_litert(lrt.GetNumModelSignatures(file_model, &session.signature));
    subgraph = NULL;
    while (session.signature > 0 && subgraph != main_subgraph) {
        void *candidate;
        check_litert(lrt.GetModelSignature(file_model, --session.signature, &candidate));
        check_litert(lrt.GetSignatureSubgraph(candidate, &subgraph));
    }
}

// The runtime finds that it lacks an operator only as it plans the model's memory.
static void plan_memory(void) {
    size_t count;
    check_litert(lrt.GetNumSubgraphOutputs(subgraph, &count));
    Layout *layouts = allocate(count, sizeof(Layout));
    Status status = lrt.GetCompiledModelOutputTensorLayouts(session.compiled, session.signature,
                                                            count, layouts, true);
    const char *log = pass_on_log();
    // Any other failure may be that of the default shapes alone, which the given ones replace.
    if (status && (strstr(log, "unresolved custom op") || strstr(log, "Select TensorFlow op"))) {
        fail_litert(status, log);
    }
}

static void load(const Options *options) {
    capture_log();
    check_litert(lrt.CreateModelFromFile(session.env, options->model, &file_model));
    void *settings;
    check_litert(lrt.CreateOptions(&settings));
    // The CPU takes what an accelerator leaves, but only where the library tells how much that is.
    int fallback = lrt.counts_operators ? HARDWARE_CPU : 0;
    check_litert(lrt.SetOptionsHardwareAccelerators(settings, session.hardware | fallback));
    // The CPU's options have been renamed, and a release silently ignores the other name.
    const char *cpu_names[] = {"xnnpack", "cpu_options"};
    for (size_t i = 0; options->threads && i < COUNT(cpu_names); i++) {
        add_options(settings, cpu_names[i], format_text("num_threads = %d\n", options->threads));
    }
    if (options->profile) {
        add_options(settings, "runtime_options_string", format_text("enable_profiling = true\n"));
    }
    check_litert(lrt.CreateCompiledModel(session.env, file_model, settings, &session.compiled));
    lrt.DestroyOptions(settings);
    choose_signature();
    plan_memory();
}

static Tensor describe_tensor(void *handle, RankedType *type) {
    Tensor tensor = {0};
    check_litert(lrt.GetTensorName(handle, &tensor.name));
    // The model owns the name, and may be unloaded before the report is written.
    tensor.name = format_text("%s", tensor.name);
    check_litert(lrt.GetRankedTensorType(handle, type));
    tensor.type = type_of(TYPES, COUNT(TYPES), type->element_type);
    tensor.dims = shape_of(type->layout);
    Quantization quantization;
    if (lrt.GetPerTensorQuantization(handle, &quantization) == 0) {
        tensor.scale = quantization.scale;
        tensor.zero_point = quantization.zero_point;
    }
    return tensor;
}

static Tensors describe_ports(Ports *ports, Status (*get_count)(void *, size_t *),
                              Status (*get_tensor)(void *, size_t, void **)) {
    check_litert(get_count(subgraph, &ports->count));
    ports->types = allocate(ports->count, sizeof(RankedType));
    ports->buffers = allocate(ports->count, sizeof(void *));
    Tensors tensors = {ports->count, allocate(ports->count, sizeof(Tensor))};
    for (size_t i = 0; i < ports->count; i++) {
        void *handle;
        check_litert(get_tensor(subgraph, i, &handle));
        tensors.items[i] = describe_tensor(handle, &ports->types[i]);
    }
    return tensors;
}

static void count_by_accelerator(Model *model) {
    void *metrics;
    int left_to_cpu;
    size_t count;
    check_litert(lrt.CompiledModelGetDelegationMetrics(session.compiled, &metrics));
    check_litert(lrt.GetDelegationMetricsTotalNodeCount(metrics, &left_to_cpu));
    check_litert(lrt.GetNumDelegationMetricsAccelerators(metrics, &count));
    for (size_t i = 0; i < count; i++) {
        void *accelerator;
        int kind;
        int taken;
        check_litert(lrt.GetDelegationMetricsAccelerator(metrics, i, &accelerator));
        check_litert(lrt.GetAcceleratorDelegationMetricsHardwareType(accelerator, &kind));
        check_litert(lrt.GetAcceleratorDelegationMetricsDelegatedNodeCount(accelerator, &taken));
        count_operators(model, unit_name(kind), taken);
        left_to_cpu -= taken;
    }
    if (left_to_cpu) {
        count_operators(model, "cpu", left_to_cpu);
    }
}

// With no fallback to the CPU, a model that has loaded is on the one unit that was asked for.
static void count_all_as_taken(Model *model) {
    size_t count;
    check_litert(lrt.GetNumModelSubgraphs(file_model, &count));
    for (size_t i = 0; i < count; i++) {
        void *counted;
        size_t operators;
        check_litert(lrt.GetModelSubgraph(file_model, i, &counted));
        check_litert(lrt.GetNumSubgraphOps(counted, &operators));
        count_operators(model, unit_name(session.hardware), (long)operators);
    }
}

static void describe(Model *model) {
    capture_log();
    model->inputs = describe_ports(&session.inputs, lrt.GetNumSubgraphInputs, lrt.GetSubgraphInput);
    model->outputs =
        describe_ports(&session.outputs, lrt.GetNumSubgraphOutputs, lrt.GetSubgraphOutput);
    if (lrt.counts_operators) {
        count_by_accelerator(model);
    } else {
        count_all_as_taken(model);
    }
    release_log();
}

static void bind(const Options *options, const Model *model) {
    bind_litert_buffers(&session, options, model);
}

static void unload(void) {
    destroy_litert_buffers();
    lrt.DestroyCompiledModel(session.compiled);
    lrt.DestroyModel(file_model);
}

const Runtime litert = {
    .name = "litert",
    .title = "LiteRT",
    .start = start,
    .load = load,
    .describe = describe,
    .bind = bind,
    .run = run_litert,
    .after_run = after_litert_run,
    .end_profile = end_litert_profile,
    .find_output_shapes = find_litert_output_shapes,
    .write_output = write_litert_output,
    .unload = unload,
};
