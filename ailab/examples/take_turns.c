// Times a sum of square roots, and takes turns with another build of itself in a comparison.
//
//     cc -O2 take_turns.c -lm -o old
//     cc -O2 take_turns.c -lm -o new -DTERMS=1100000
//     ailab compare take_turns.yaml --control old --treatment new --local

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#ifndef TERMS
#define TERMS 1000000
#endif

static volatile double result;

static void infer(void) {
    double sum = 0;
    for (int term = 0; term < TERMS; term++) sum += sqrt(term);
    result = sum;
}

static double microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

static void measure(int iterations) {
    while (iterations-- > 0) {
        double start = microseconds();
        infer();
        double taken = microseconds() - start;
        printf("PyTorchObserver {\"type\": \"NET\", \"metric\": \"latency\", \"unit\": \"us\", \"value\": %.1f}\n", taken);
    }
}

int main(void) {
    infer();  // Warm up before the first turn.
    if (!getenv("AILAB_TURNS")) {
        measure(50);
        return 0;
    }
    // Say "ready" on descriptor 3, and sleep until a line gives the length of the next turn.
    char line[32];
    while (write(3, "ready\n", 6) == 6 && fgets(line, sizeof line, stdin)) measure(atoi(line));
    return 0;
}
