// The part of Android's C library that the runner uses, so that the build needs no NDK.
//
// The values are Bionic's, for arm, arm64 and x86_64. The build makes the libraries that it links
// against from this file: each function below, up to the next line that names a library.
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

typedef struct FILE FILE;
typedef struct DIR DIR;
typedef int clockid_t;
typedef int pid_t;
typedef ptrdiff_t ssize_t;

struct timespec {
    long tv_sec;
    long tv_nsec;
};

struct dirent {
    uint64_t d_ino;
    int64_t d_off;
    unsigned short d_reclen;
    unsigned char d_type;
    char d_name[256];
};

#define CPU_SETSIZE 1024
typedef struct {
    unsigned char bits[CPU_SETSIZE / 8];
} __attribute__((aligned(8))) cpu_set_t;
#define CPU_SET(processor, set) ((set)->bits[(processor) / 8] |= 1u << (processor) % 8)
#define CPU_ISSET(processor, set) ((set)->bits[(processor) / 8] & 1u << (processor) % 8)

#define errno (*__errno())
#define CLOCK_MONOTONIC 1
#define CLOCK_PROCESS_CPUTIME_ID 2
#define ENOMEM 12
#define SIGABRT 6
#define SIG_DFL NULL
#define F_SETFL 4
#define O_NONBLOCK 04000
#define SEEK_END 2
#define STDIN_FILENO 0
#define STDERR_FILENO 2
#define _SC_NPROCESSORS_ONLN 0x61
#define RTLD_LAZY 1

// libc.so
int *__errno(void);
_Noreturn void __libc_init(void *stack, void *unused, int (*main)(int, char **), void *arrays);
_Noreturn void _exit(int status);
int clock_gettime(clockid_t clock, struct timespec *time);
int close(int descriptor);
int closedir(DIR *folder);
int dup(int descriptor);
int dup2(int descriptor, int copy);
int fclose(FILE *file);
int fcntl(int descriptor, int command, ...);
int ferror(FILE *file);
FILE *fopen(const char *path, const char *mode);
int fprintf(FILE *file, const char *format, ...);
int fputc(int letter, FILE *file);
int fputs(const char *text, FILE *file);
size_t fread(void *data, size_t size, size_t count, FILE *file);
void free(void *block);
int fseek(FILE *file, long offset, int origin);
long ftell(FILE *file);
size_t fwrite(const void *data, size_t size, size_t count, FILE *file);
char *getenv(const char *name);
int memcmp(const void *left, const void *right, size_t size);
void *memcpy(void *to, const void *from, size_t size);
void *memmove(void *to, const void *from, size_t size);
void *memset(void *block, int value, size_t size);
DIR *opendir(const char *path);
int pipe(int ends[2]);
ssize_t read(int descriptor, void *data, size_t size);
struct dirent *readdir(DIR *folder);
void *realloc(void *block, size_t size);
int rename(const char *from, const char *to);
int sched_getaffinity(pid_t thread, size_t size, cpu_set_t *set);
int sched_setaffinity(pid_t thread, size_t size, const cpu_set_t *set);
int setenv(const char *name, const char *value, int overwrite);
void *signal(int number, void (*handler)(int));
int snprintf(char *text, size_t size, const char *format, ...);
int strcasecmp(const char *left, const char *right);
char *strchr(const char *text, int letter);
int strcmp(const char *left, const char *right);
char *strerror(int number);
size_t strlen(const char *text);
int strncmp(const char *left, const char *right, size_t size);
char *strrchr(const char *text, int letter);
char *strstr(const char *text, const char *part);
double strtod(const char *text, char **end);
char *strtok_r(char *text, const char *separators, char **rest);
long long strtoll(const char *text, char **end, int base);
int symlink(const char *target, const char *path);
long sysconf(int name);
int unlink(const char *path);
int usleep(unsigned microseconds);
int vasprintf(char **text, const char *format, va_list arguments);
int vsnprintf(char *text, size_t size, const char *format, va_list arguments);
ssize_t write(int descriptor, const void *data, size_t size);

// libdl.so
char *dlerror(void);
void *dlopen(const char *path, int flags);
void *dlsym(void *library, const char *name);
