// Loads a runtime's shared library, or says why it does not suit this device.
#include "system.h"

#if defined(__aarch64__)
#define OWN_PROCESSOR "arm64"
#elif defined(__arm__)
#define OWN_PROCESSOR "32-bit ARM"
#else
#define OWN_PROCESSOR "x86_64"
#endif

#define ELF_HEADER_BYTES 64

static const char *elf_processor(const unsigned char *header) {
    switch (header[18] | header[19] << 8) {
    case 3:
        return "32-bit x86";
    case 40:
        return "32-bit ARM";
    case 62:
        return "x86_64";
    case 183:
        return "arm64";
    default:
        return "another processor";
    }
}

// Where the table of sections starts, which linkers put at the end of the file.
static uint64_t elf_sections_offset(const unsigned char *header) {
    uint64_t offset = 0;
    bool is_64_bit = header[4] == 2;
    if (is_64_bit) {
        memcpy(&offset, header + 40, 8);
    } else {
        memcpy(&offset, header + 32, 4);
    }
    return offset;
}

// glibc reports another processor's library as a missing file, and crashes on a truncated one.
static void check_elf(const char *path) {
    unsigned char header[ELF_HEADER_BYTES];
    size_t size = file_size(path);
    if (size < sizeof header) {
        return;
    }
    read_file(path, header, sizeof header);
    if (memcmp(header, "\177ELF", 4) != 0) {
        return;
    }
    const char *processor = elf_processor(header);
    if (strcmp(processor, OWN_PROCESSOR) != 0) {
        fail(BAD_LIBRARY, "%s is built for %s, but the device needs a build for %s",
             file_name(path), processor, OWN_PROCESSOR);
    }
    if (elf_sections_offset(header) > size) {
        fail(BAD_LIBRARY, "%s is cut short. Copy or download it again", file_name(path));
    }
}

// A library of the other system shows by the name of one that it needs.
static const char *wrong_system(const char *error) {
#ifdef __ANDROID__
    if (strstr(error, ".so.") && strstr(error, "not found")) {
        return "It seems to be built for Linux, and the device runs Android. ";
    }
#else
    const char *needs[] = {"liblog.so", "libandroid.so", "libc.so:", "libdl.so:", "libm.so:"};
    for (size_t i = 0; i < COUNT(needs); i++) {
        if (strstr(error, needs[i])) {
            return "It seems to be built for Android, which the device does not run. ";
        }
    }
#endif
    return "";
}

void *open_library(const char *path) {
    check_elf(path);
    // Without a slash, the loader would search the system's folders.
    const char *exact_path = strchr(path, '/') ? path : format_text("./%s", path);
    void *library = dlopen(exact_path, RTLD_LAZY);
    if (!library) {
        const char *error = dlerror();
        fail(BAD_LIBRARY, "%s cannot be loaded. %sThe loader says: %s", file_name(path),
             wrong_system(error), error);
    }
    return library;
}
