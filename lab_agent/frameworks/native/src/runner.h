// What the runner's parts share. README.md gives its command line and its files.
#pragma once

#include "system.h"

#define MOST_UNITS 8
#define UNCOUNTED (-1)

typedef struct {
    size_t rank;
    int64_t *sizes;
} Shape;

typedef struct {
    Shape shape;
    const char *path;
} InputFile;

typedef struct {
    size_t position;
    const char *path;
} OutputFile;

typedef struct {
    size_t count;
    const char **keys;
    const char **values;
} Settings;

// How a generation fills one of a decoder's inputs at each step.
typedef enum { FIXED, TOKENS, POSITIONS, MASK, CACHE_FLAG, CACHE } Role;

typedef struct {
    Role role;
    const InputFile *file;
    // The output that it comes from: the logits for tokens, or the next state of a cache.
    size_t output;
} Feed;

typedef struct {
    // 0 if a run is a single pass.
    size_t prompt_tokens;
    size_t generated_tokens;
    size_t context_depth;
    // Whether each step is fed the file's next token, in place of the one that was chosen.
    bool is_forced;
    size_t logits;
    // One for each input.
    Feed *feeds;
} Decoder;

typedef struct {
    const char *runtime;
    const char *library;
    const char *model;
    const char *report;
    bool describe;
    InputFile *inputs;
    size_t input_count;
    OutputFile *outputs;
    size_t output_count;
    size_t warmup;
    size_t runs;
    double seconds;
    size_t fewest_runs;
    double duration;
    bool later_load;
    bool takes_turns;
    int threads;
    bool bind_threads;
    const char *profile;
    int64_t profile_memory;
    const char *provider;
    Settings provider_options;
    Settings session_options;
    const char *optimized_model;
    const char *accelerator;
    Decoder decoder;
} Options;

typedef struct {
    const char *name;
    // Of one value. It is 0 where values have no fixed, whole number of bytes.
    size_t bytes;
} Type;

// An input or an output.
typedef struct {
    const char *name;
    Type type;
    // As the model declares them. A free dimension is negative, and may have a name.
    Shape dims;
    const char **dim_names;
    float scale;
    int64_t zero_point;
    // Of an output, after the last run.
    bool has_shape;
    Shape shape;
} Tensor;

typedef struct {
    size_t count;
    Tensor *items;
} Tensors;

typedef struct {
    const char *name;
    long operators;
} Unit;

typedef struct {
    const char *version;
    int threads;
    Tensors inputs;
    Tensors outputs;
    Unit units[MOST_UNITS];
    size_t unit_count;
} Model;

// A process holds one model, so a runtime keeps its state to itself. Any failure ends the process.
typedef struct {
    const char *name;
    const char *title;
    // Loads the library.
    void (*start)(const Options *options, Model *model);
    // What this takes is the load time.
    void (*load)(const Options *options);
    void (*describe)(Model *model);
    void (*bind)(const Options *options, const Model *model);
    // What this takes is the latency, so it does as little else as it can.
    void (*run)(void);
    // May be null. It is not timed, and returns the bytes of profile that are written so far.
    int64_t (*after_run)(void);
    void (*end_profile)(const char *path);
    void (*find_output_shapes)(Tensors *outputs);
    void (*write_output)(size_t position, const Tensor *output, FILE *file);
    void (*unload)(void);
} Runtime;

extern const Runtime onnxruntime;
extern const Runtime litert;

// In microseconds.
typedef struct {
    size_t count;
    size_t capacity;
    double *times;
} Samples;

typedef struct {
    bool reached;
    bool timed;
    double time;
    // By the monotonic clock.
    double end;
    Memory memory;
} Phase;

typedef struct {
    Phase start;
    Phase library;
    Phase first_load;
    Phase first_inference;
    Phase steady;
    Phase later_load;
    Samples warmup;
    Samples latency;
    // When each of those two began, by the monotonic clock.
    Samples starts;
    // The timed runs, of which `latency` may hold only some.
    uint64_t runs;
} Measurements;

typedef struct {
    // Of the last generation.
    size_t token_count;
    int64_t *tokens;
    // The time to each token of each timed generation.
    Samples steps;
} Generated;

// onnxruntime_generation.c
extern Generated generated;

// decoder.c
void check_decoder(const Decoder *decoder, const Model *model);

// options.c
Options read_options(int count, char **arguments);

// model.c
Type type_of(const Type *types, size_t count, int number);
bool is_string(Type type);
size_t value_count(Shape shape);
size_t tensor_bytes(Type type, Shape shape);
void check_files(const Options *options, const Model *model);
void count_operators(Model *model, const char *unit, long operators);

// timing.c
Phase phase_reached(void);
Phase phase_timed(double time);
void add_sample(Samples *samples, double time);
// Gives the turn's number of runs, or false if there are no more turns.
bool wait_for_turn(size_t *runs);
void measure(const Runtime *runtime, const Options *options, Measurements *measured);

// report.c
void write_string(FILE *file, const char *text);
void write_report(const Options *options, const Model *model, const Measurements *measured);
