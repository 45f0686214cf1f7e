// Gives LiteRT the buffers of a model's inputs and outputs, and runs the model on them.
#include "litert_api.h"

static Session *session;
static const Tensors *output_tensors;
static bool has_run;

static void create_buffers(Ports *ports, Status (*get_needs)(void *, size_t, size_t, void **)) {
    for (size_t i = 0; i < ports->count; i++) {
        void *needs;
        check_litert(get_needs(session->compiled, session->signature, i, &needs));
        check_litert(lrt.CreateManagedTensorBufferFromRequirements(session->env, &ports->types[i],
                                                                   needs, &ports->buffers[i]));
    }
}

static size_t buffer_size(void *buffer) {
    size_t size;
    check_litert(lrt.GetTensorBufferPackedSize(buffer, &size));
    return size;
}

static void *lock_buffer(void *buffer, int mode, size_t bytes) {
    if (buffer_size(buffer) < bytes) {
        fail_stage("a tensor's buffer is smaller than its shape");
    }
    void *data;
    check_litert(lrt.LockTensorBuffer(buffer, &data, mode));
    return data;
}

static void resize_inputs(const Options *options) {
    for (size_t i = 0; i < session->inputs.count; i++) {
        Layout layout = layout_of(options->inputs[i].shape);
        session->inputs.types[i].layout = layout;
        if (layout.rank) {
            check_litert(lrt.CompiledModelResizeInputTensorNonStrict(
                session->compiled, session->signature, i, layout.dimensions, layout.rank));
        }
    }
}

static void read_output_layouts(bool allocates) {
    Ports *outputs = &session->outputs;
    Layout *layouts = allocate(outputs->count, sizeof(Layout));
    check_litert(lrt.GetCompiledModelOutputTensorLayouts(session->compiled, session->signature,
                                                         outputs->count, layouts, allocates));
    for (size_t i = 0; i < outputs->count; i++) {
        outputs->types[i].layout = layouts[i];
    }
}

static void refuse_strings(Tensors tensors) {
    for (size_t i = 0; i < tensors.count; i++) {
        if (is_string(tensors.items[i].type)) {
            fail_stage(format_text("%s holds strings, which the built-in runner does not pass",
                                   tensors.items[i].name));
        }
    }
}

void bind_litert_buffers(Session *loaded, const Options *options, const Model *model) {
    session = loaded;
    output_tensors = &model->outputs;
    refuse_strings(model->inputs);
    refuse_strings(model->outputs);
    // It stays captured until the first run is over.
    capture_log();
    resize_inputs(options);
    read_output_layouts(true);
    create_buffers(&session->inputs, lrt.GetCompiledModelInputBufferRequirements);
    create_buffers(&session->outputs, lrt.GetCompiledModelOutputBufferRequirements);
    for (size_t i = 0; i < session->inputs.count; i++) {
        const InputFile *file = &options->inputs[i];
        void *buffer = session->inputs.buffers[i];
        size_t bytes = tensor_bytes(model->inputs.items[i].type, file->shape);
        read_file(file->path, lock_buffer(buffer, TO_WRITE, bytes), bytes);
        check_litert(lrt.UnlockTensorBuffer(buffer));
    }
    if (options->profile) {
        start_litert_profile(session->compiled, options->profile);
    }
}

// Returns whether any was too small.
static bool grow_outputs(void) {
    Ports *outputs = &session->outputs;
    bool grown = false;
    read_output_layouts(false);
    for (size_t i = 0; i < outputs->count; i++) {
        const RankedType *type = &outputs->types[i];
        size_t bytes = tensor_bytes(output_tensors->items[i].type, shape_of(type->layout));
        if (bytes > buffer_size(outputs->buffers[i])) {
            // The old buffer is kept, since the runtime still points into it.
            check_litert(lrt.CreateManagedTensorBuffer(session->env, HOST_MEMORY, type, bytes,
                                                       &outputs->buffers[i]));
            grown = true;
        }
    }
    return grown;
}

// The runtime cannot put an output in a buffer if the operator that makes it sizes it by its
// values. Some releases only log that, and leave the buffer unwritten.
static void refuse_dynamic_outputs(const char *log) {
    if (strstr(log, "allocation_type")) {
        fail_stage("the size of an output depends on the data, which LiteRT's C API cannot return");
    }
}

static Status invoke(void) {
    return lrt.RunCompiledModel(session->compiled, session->signature, session->inputs.count,
                                session->inputs.buffers, session->outputs.count,
                                session->outputs.buffers);
}

// Where a size within the graph depends on the data, only a run shows the outputs' sizes.
static void retry_with_larger_outputs(Status status) {
    while (status) {
        const char *log = release_log();
        refuse_dynamic_outputs(log);
        if (!strstr(log, "allocation is too small") || !grow_outputs()) {
            fail_litert(status, log);
        }
        capture_log();
        restart_litert_profile();
        status = invoke();
    }
}

void run_litert(void) {
    Status status = invoke();
    if (status) {
        retry_with_larger_outputs(status);
    }
    if (session->hardware == HARDWARE_CPU) {
        return;
    }
    // An accelerator may only have queued the work. It is done once its outputs can be read.
    for (size_t i = 0; i < session->outputs.count; i++) {
        lock_buffer(session->outputs.buffers[i], TO_READ, 0);
        check_litert(lrt.UnlockTensorBuffer(session->outputs.buffers[i]));
    }
}

int64_t after_litert_run(void) {
    if (!has_run) {
        has_run = true;
        refuse_dynamic_outputs(release_log());
    }
    return save_litert_run_profile();
}

void find_litert_output_shapes(Tensors *tensors) {
    read_output_layouts(false);
    for (size_t i = 0; i < tensors->count; i++) {
        tensors->items[i].shape = shape_of(session->outputs.types[i].layout);
        tensors->items[i].has_shape = true;
    }
}

void write_litert_output(size_t position, const Tensor *output, FILE *file) {
    void *buffer = session->outputs.buffers[position];
    size_t bytes = tensor_bytes(output->type, output->shape);
    fwrite(lock_buffer(buffer, TO_READ, bytes), 1, bytes, file);
    check_litert(lrt.UnlockTensorBuffer(buffer));
}

static void destroy_buffers(const Ports *ports) {
    for (size_t i = 0; i < ports->count; i++) {
        lrt.DestroyTensorBuffer(ports->buffers[i]);
    }
}

void destroy_litert_buffers(void) {
    destroy_buffers(&session->inputs);
    destroy_buffers(&session->outputs);
}
