// What holds for the tensors and operators of any runtime's model.
#include "runner.h"

Type type_of(const Type *types, size_t count, int number) {
    if (number < 0 || (size_t)number >= count || !types[number].name) {
        return (Type){"unknown", 0};
    }
    return types[number];
}

bool is_string(Type type) {
    return strcmp(type.name, "string") == 0;
}

static size_t multiply(size_t left, size_t right) {
    size_t product;
    if (__builtin_mul_overflow(left, right, &product)) {
        fail_stage("Cannot allocate memory for a tensor of that shape");
    }
    return product;
}

size_t value_count(Shape shape) {
    size_t count = 1;
    for (size_t axis = 0; axis < shape.rank; axis++) {
        count = multiply(count, (size_t)shape.sizes[axis]);
    }
    return count;
}

size_t tensor_bytes(Type type, Shape shape) {
    return multiply(value_count(shape), type.bytes);
}

static bool fits_in_file(Type type) {
    return type.bytes || is_string(type);
}

static void check_input(const Tensor *input, const InputFile *file) {
    if (!fits_in_file(input->type)) {
        fail(CANNOT_RUN, "The input %s is of type %s, which the built-in runner cannot make",
             input->name, input->type.name);
    }
    size_t size = file_size(file->path);
    size_t wanted = tensor_bytes(input->type, file->shape);
    if (!is_string(input->type) && size != wanted) {
        fail(BAD_USAGE, "%s holds %zu bytes, but the input %s takes %zu in that shape", file->path,
             size, input->name, wanted);
    }
    require_memory(size, format_text("the input %s", input->name));
}

static void check_output(const Tensors *outputs, size_t position) {
    if (position >= outputs->count) {
        fail(BAD_USAGE, "The model has no output at position %zu", position);
    }
    const Tensor *output = &outputs->items[position];
    if (!fits_in_file(output->type)) {
        fail(BAD_USAGE, "The output %s is of type %s, which cannot be written to a file",
             output->name, output->type.name);
    }
}

void check_files(const Options *options, const Model *model) {
    if (options->input_count != model->inputs.count) {
        fail(BAD_USAGE, "The model's inputs number %zu, and those given %zu", model->inputs.count,
             options->input_count);
    }
    for (size_t i = 0; i < options->input_count; i++) {
        check_input(&model->inputs.items[i], &options->inputs[i]);
    }
    for (size_t i = 0; i < options->output_count; i++) {
        check_output(&model->outputs, options->outputs[i].position);
    }
}

void count_operators(Model *model, const char *unit, long operators) {
    for (size_t i = 0; i < model->unit_count; i++) {
        if (strcmp(model->units[i].name, unit) == 0) {
            model->units[i].operators += operators;
            return;
        }
    }
    if (model->unit_count == MOST_UNITS) {
        fail_stage("its operators are spread over too many units");
    }
    model->units[model->unit_count++] = (Unit){format_text("%s", unit), operators};
}
