/* Record, maintain, recommend, sync and erase, from C.
 * usage: sample FOLDER PACK [COORDINATOR CERTIFICATE_PEM INVITATION]
 */
#include <stdio.h>
#include <stdlib.h>

#include "nearlore.h"

static void check(int32_t status) {
    if (status != NEARLORE_OK) {
        fprintf(stderr, "error %d: %s\n", status, nearlore_last_error());
        exit(1);
    }
}

static void show(const char *label, char *json) {
    printf("%s: %s\n", label, json);
    nearlore_free_string(json);
}

int main(int argc, char **argv) {
    if (argc != 3 && argc != 6) {
        fputs("usage: sample FOLDER PACK [COORDINATOR CERTIFICATE_PEM INVITATION]\n", stderr);
        return 2;
    }
    /* A real app makes the key at random, and keeps it in the system's key store. */
    uint8_t key[32] = {1};
    nearlore_device *device;
    char *json;
    check(nearlore_open(argv[1], "ann", argv[2], key, &device));

    const char *films[] = {"brokeback-mountain-2005", "no-country-for-old-men-2007", "the-good-the-bad-and-the-ugly-1966", "django-unchained-2012"};
    for (size_t at = 0; at < sizeof films / sizeof *films; at++) {
        check(nearlore_record(device, films[at], "finish"));
    }
    check(nearlore_tell(device, "I love jazz"));
    check(nearlore_maintain(device, 2000));
    check(nearlore_beliefs(device, &json));
    show("Believes", json);
    check(nearlore_recommend(device, 2, NULL, &json));
    show("Recommends", json);

    if (argc == 6) {
        check(nearlore_share(device, argv[5]));
        check(nearlore_sync(device, argv[3], argv[4], &json));
        show("Sent", json);
    }

    uint32_t erased;
    check(nearlore_forget_matching(device, "jazz", &erased));
    printf("Erased: %u\n", erased);
    nearlore_free(device);

    key[0] = 2;
    if (nearlore_open(argv[1], "ann", NULL, key, &device) == NEARLORE_WRONG_KEY) {
        printf("Refused: %s\n", nearlore_last_error());
    }
    return 0;
}
