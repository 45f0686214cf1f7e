// Finds ONNX Runtime's functions in its library.
#include "onnxruntime_api.h"

OrtApi ort;

const char *find_ort_functions(const char *path) {
    ort.library = open_library(path);
    const OrtApiBase *(*get_base)(void) = dlsym(ort.library, "OrtGetApiBase");
    if (!get_base) {
        fail(BAD_LIBRARY, "%s is not ONNX Runtime's library: it has no OrtGetApiBase",
             file_name(path));
    }
    const char *version = get_base()->GetVersionString();
    void *const *table = NULL;
    ort.release = strncmp(version, "1.", 2) == 0 ? (long)strtoll(version + 2, NULL, 10) : 0;
    if (ort.release >= OLDEST_RELEASE) {
        long wanted = ort.release < NEWEST_RELEASE ? ort.release : NEWEST_RELEASE;
        table = get_base()->GetApi((uint32_t)wanted);
    }
    if (!table) {
        fail(BAD_LIBRARY, "%s is ONNX Runtime %s. The built-in runner needs 1.%d or a later 1.x",
             file_name(path), version, OLDEST_RELEASE);
    }
#define FIND(place, since, result, name, ...) ort.name = ort.release >= since ? table[place] : NULL;
    ORT_FUNCTIONS(FIND)
    return version;
}
