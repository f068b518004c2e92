/* Answers each pair of lines on standard input, an operation and its request, through nearlore_call.
 * usage: driver FOLDER PACK
 */
#include <stdio.h>
#include <string.h>

#include "nearlore.h"

int main(int argc, char **argv) {
    static char operation[64], request[1 << 16];
    nearlore_device *device;
    if (argc != 3 || nearlore_open(argv[1], "default", argv[2], NULL, &device) != NEARLORE_OK) {
        fprintf(stderr, "cannot open the store: %s\n", nearlore_last_error());
        return 1;
    }
    while (fgets(operation, sizeof operation, stdin) && fgets(request, sizeof request, stdin)) {
        char *reply;
        operation[strcspn(operation, "\n")] = 0;
        int failed = nearlore_call(device, operation, request, &reply) != NEARLORE_OK;
        if (failed != (strncmp(reply, "{\"error\"", 8) == 0)) {
            fprintf(stderr, "the status of %s disagrees with its reply\n", operation);
            return 1;
        }
        puts(reply);
        nearlore_free_string(reply);
    }
    nearlore_free(device);
    return 0;
}
