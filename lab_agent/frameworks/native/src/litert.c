// Runs a .tflite model with LiteRT.
#include "litert_api.h"

// Of LiteRtEnvOptionTag, LiteRtAnyType and LiteRtLogSeverity.
enum { PLUGIN_FOLDER = 0, DISPATCH_FOLDER = 1, LIBRARY_FOLDER = 22, REGISTER = 24, SEVERITY = 25 };
enum { ANY_NUMBER = 2, ANY_TEXT = 8 };
enum { LOG_ERRORS = 3 };

// By LiteRtElementType.
static const Type TYPES[] = {
    [1] = {"float32", 4},   [2] = {"int32", 4},    [3] = {"uint8", 1},    [4] = {"int64", 8},
    [5] = {"string", 0},    [6] = {"bool", 1},     [7] = {"int16", 2},    [8] = {"complex64", 8},
    [9] = {"int8", 1},      [10] = {"float16", 2}, [11] = {"float64", 8}, [12] = {"complex128", 16},
    [13] = {"uint64", 8},   [16] = {"uint32", 4},  [17] = {"uint16", 2},  [18] = {"int4", 0},
    [19] = {"bfloat16", 2}, [21] = {"uint4", 0},
};

// A model's inputs or its outputs, as RunCompiledModel takes them.
typedef struct {
    size_t count;
    RankedType *types;
    void **buffers;
} Ports;

static int hardware;
static void *env;
static void *file_model;
static void *compiled;
static size_t signature;
static Ports inputs;
static Ports outputs;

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

static void start(const Options *options, Model *model) {
    (void)model;
    hardware = find_hardware(options->accelerator);
    find_litert_functions(options->library);
    int folder_length = (int)(file_name(options->library) - options->library);
    const char *folder = folder_length ? format_text("%.*s", folder_length, options->library) : ".";
    const EnvOption settings[] = {
        {SEVERITY, {ANY_NUMBER, .number = LOG_ERRORS}},
        // By default it loads every accelerator, whose memory would count as the model's.
        {REGISTER, {ANY_NUMBER, .number = hardware | HARDWARE_CPU}},
        {LIBRARY_FOLDER, {ANY_TEXT, .text = folder}},
        {PLUGIN_FOLDER, {ANY_TEXT, .text = folder}},
        {DISPATCH_FOLDER, {ANY_TEXT, .text = folder}},
    };
    // The last two are for an NPU. With them, each load would search the folder.
    int count = (int)COUNT(settings) - (hardware == HARDWARE_NPU ? 0 : 2);
    capture_log();
    check_litert(lrt.CreateEnvironment(count, settings, &env));
    release_log();
}

// The text is TOML, and the runtime frees it.
static void add_options(void *options, const char *name, char *text) {
    void *opaque_options;
    check_litert(lrt.CreateOpaqueOptions(name, text, free, &opaque_options));
    check_litert(lrt.AddOpaqueOptions(options, opaque_options));
}

static void load(const Options *options) {
    capture_log();
    check_litert(lrt.CreateModelFromFile(env, options->model, &file_model));
    void *settings;
    check_litert(lrt.CreateOptions(&settings));
    // The CPU takes what an accelerator leaves, but only where the library tells how much that is.
    int fallback = lrt.counts_operators ? HARDWARE_CPU : 0;
    check_litert(lrt.SetOptionsHardwareAccelerators(settings, hardware | fallback));
    if (options->threads) {
        add_options(settings, "xnnpack", format_text("num_threads = %d\n", options->threads));
    }
    if (options->profile) {
        add_options(settings, "runtime_options_string", format_text("enable_profiling = true\n"));
    }
    check_litert(lrt.CreateCompiledModel(env, file_model, settings, &compiled));
    lrt.DestroyOptions(settings);
    release_log();
}

// Sets `signature` to that of the main subgraph, or else to the first, and returns its subgraph.
static void *choose_signature(void) {
    size_t main_position;
    void *main_subgraph;
    check_litert(lrt.GetMainModelSubgraphIndex(file_model, &main_position));
    check_litert(lrt.GetModelSubgraph(file_model, main_position, &main_subgraph));
    check_litert(lrt.GetNumModelSignatures(file_model, &signature));
    void *subgraph = NULL;
    while (signature > 0 && subgraph != main_subgraph) {
        void *candidate;
        check_litert(lrt.GetModelSignature(file_model, --signature, &candidate));
        check_litert(lrt.GetSignatureSubgraph(candidate, &subgraph));
    }
    return subgraph;
}

static Shape shape_of(Layout layout) {
    if (layout.rank > MOST_AXES) {
        fail_stage("a tensor has more than 8 axes");
    }
    Shape shape = {layout.rank, allocate(layout.rank, sizeof(int64_t))};
    for (size_t axis = 0; axis < shape.rank; axis++) {
        shape.sizes[axis] = layout.dimensions[axis];
    }
    return shape;
}

static Layout layout_of(Shape shape) {
    if (shape.rank > MOST_AXES) {
        fail_stage("a tensor has more than 8 axes");
    }
    Layout layout = {.rank = shape.rank & 0x7f};
    for (size_t axis = 0; axis < shape.rank; axis++) {
        layout.dimensions[axis] = (int32_t)shape.sizes[axis];
    }
    return layout;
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

static Tensors describe_ports(Ports *ports, void *subgraph, Status (*get_count)(void *, size_t *),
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
    check_litert(lrt.CompiledModelGetDelegationMetrics(compiled, &metrics));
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
        void *subgraph;
        size_t operators;
        check_litert(lrt.GetModelSubgraph(file_model, i, &subgraph));
        check_litert(lrt.GetNumSubgraphOps(subgraph, &operators));
        count_operators(model, unit_name(hardware), (long)operators);
    }
}

static void describe(Model *model) {
    capture_log();
    void *subgraph = choose_signature();
    model->inputs =
        describe_ports(&inputs, subgraph, lrt.GetNumSubgraphInputs, lrt.GetSubgraphInput);
    model->outputs =
        describe_ports(&outputs, subgraph, lrt.GetNumSubgraphOutputs, lrt.GetSubgraphOutput);
    if (lrt.counts_operators) {
        count_by_accelerator(model);
    } else {
        count_all_as_taken(model);
    }
    release_log();
}

static void create_buffers(Ports *ports, Status (*get_needs)(void *, size_t, size_t, void **)) {
    for (size_t i = 0; i < ports->count; i++) {
        void *needs;
        check_litert(get_needs(compiled, signature, i, &needs));
        check_litert(lrt.CreateManagedTensorBufferFromRequirements(env, &ports->types[i], needs,
                                                                   &ports->buffers[i]));
    }
}

static void *lock_buffer(void *buffer, int mode, size_t bytes) {
    size_t size;
    check_litert(lrt.GetTensorBufferPackedSize(buffer, &size));
    if (size < bytes) {
        fail_stage("a tensor's buffer is smaller than its shape");
    }
    void *data;
    check_litert(lrt.LockTensorBuffer(buffer, &data, mode));
    return data;
}

static void resize(const Options *options) {
    for (size_t i = 0; i < inputs.count; i++) {
        Layout layout = layout_of(options->inputs[i].shape);
        inputs.types[i].layout = layout;
        if (layout.rank) {
            check_litert(lrt.CompiledModelResizeInputTensorNonStrict(
                compiled, signature, i, layout.dimensions, layout.rank));
        }
    }
    Layout *layouts = allocate(outputs.count, sizeof(Layout));
    check_litert(
        lrt.GetCompiledModelOutputTensorLayouts(compiled, signature, outputs.count, layouts, true));
    for (size_t i = 0; i < outputs.count; i++) {
        outputs.types[i].layout = layouts[i];
    }
}

static void refuse_strings(Tensors tensors) {
    for (size_t i = 0; i < tensors.count; i++) {
        if (is_string(tensors.items[i].type)) {
            fail(CANNOT_RUN,
                 "%s holds strings, which the built-in runner cannot pass to or from LiteRT",
                 tensors.items[i].name);
        }
    }
}

static void bind(const Options *options, const Model *model) {
    refuse_strings(model->inputs);
    refuse_strings(model->outputs);
    capture_log();
    resize(options);
    create_buffers(&inputs, lrt.GetCompiledModelInputBufferRequirements);
    create_buffers(&outputs, lrt.GetCompiledModelOutputBufferRequirements);
    for (size_t i = 0; i < inputs.count; i++) {
        const InputFile *file = &options->inputs[i];
        size_t bytes = tensor_bytes(model->inputs.items[i].type, file->shape);
        read_file(file->path, lock_buffer(inputs.buffers[i], TO_WRITE, bytes), bytes);
        check_litert(lrt.UnlockTensorBuffer(inputs.buffers[i]));
    }
    if (options->profile) {
        start_litert_profile(compiled, options->profile);
    }
    release_log();
}

static Status invoke(void) {
    return lrt.RunCompiledModel(compiled, signature, inputs.count, inputs.buffers, outputs.count,
                                outputs.buffers);
}

static void run(void) {
    Status status = invoke();
    if (status) {
        // Capturing the log would slow every run, so the run is repeated to learn the cause.
        capture_log();
        invoke();
        check_litert(status);
    }
    if (hardware == HARDWARE_CPU) {
        return;
    }
    // An accelerator may only have queued the work. It is done once its outputs can be read.
    for (size_t i = 0; i < outputs.count; i++) {
        lock_buffer(outputs.buffers[i], TO_READ, 0);
        check_litert(lrt.UnlockTensorBuffer(outputs.buffers[i]));
    }
}

static void find_output_shapes(Tensors *tensors) {
    for (size_t i = 0; i < outputs.count; i++) {
        tensors->items[i].shape = shape_of(outputs.types[i].layout);
        tensors->items[i].has_shape = true;
    }
}

static void write_output(size_t position, const Tensor *output, FILE *file) {
    void *buffer = outputs.buffers[position];
    size_t bytes = tensor_bytes(output->type, output->shape);
    fwrite(lock_buffer(buffer, TO_READ, bytes), 1, bytes, file);
    check_litert(lrt.UnlockTensorBuffer(buffer));
}

static void destroy_buffers(const Ports *ports) {
    for (size_t i = 0; i < ports->count; i++) {
        lrt.DestroyTensorBuffer(ports->buffers[i]);
    }
}

static void unload(void) {
    destroy_buffers(&inputs);
    destroy_buffers(&outputs);
    lrt.DestroyCompiledModel(compiled);
    lrt.DestroyModel(file_model);
}

const Runtime litert = {
    .name = "litert",
    .title = "LiteRT",
    .start = start,
    .load = load,
    .describe = describe,
    .bind = bind,
    .run = run,
    .save_run_profile = save_litert_run_profile,
    .end_profile = end_litert_profile,
    .find_output_shapes = find_output_shapes,
    .write_output = write_output,
    .unload = unload,
};
