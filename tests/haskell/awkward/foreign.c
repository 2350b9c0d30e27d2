#include <fcntl.h>
#include <unistd.h>

/* It overwrites the registers in which Haskell keeps its stack, as larger C functions do. */
long spin(long size) {
    unsigned long state = 1;
    for (long step = 0; step < size; step++) {
        state = state * 6364136223846793005u + (state >> 7);
        __asm__ volatile("mov %0, %%rbp; mov %0, %%r15" : : "r"(state) : "rbp", "r15");
    }
    return state >> 1;
}

long call_back(long (*function)(long), long times) {
    long sum = 0;
    for (long each = 0; each < times; each++) sum += function(1000 + each) + spin(10000) % 2;
    return sum;
}

/* Every high descriptor becomes the program's own file. */
void take_descriptors(const char *path) {
    int file = open(path, O_WRONLY | O_CREAT, 0600);
    for (int descriptor = 100; descriptor < 300; descriptor++) dup2(file, descriptor);
}
