/* Stands in for libFuzzer, so that any compiler's build can run a target on the given files. */
#include <stdio.h>
#include <stdlib.h>

#include "fuzz.h"

int main(int argc, char **argv)
{
    static uint8_t bytes[1 << 20];

    REQUIRE(argc > 1);
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "rb");

        if (!file) {
            perror(argv[i]);
            return EXIT_FAILURE;
        }

        size_t size = fread(bytes, 1, sizeof bytes, file);
        uint8_t *input = exact_copy(bytes, size);

        REQUIRE(feof(file));
        fclose(file);
        fprintf(stderr, "%s\n", argv[i]);
        LLVMFuzzerTestOneInput(input, size);
        free(input);
    }
    return EXIT_SUCCESS;
}
