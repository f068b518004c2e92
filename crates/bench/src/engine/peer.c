// llama.cpp as a contestant in `nearlore-bench engine`. contestant.rs describes the protocol.
// Usage: peer MODEL THREADS flash|plain together|in-turn CONTEXT

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "llama.h"

enum { MOST_CONTINUATIONS = 10 };

static struct llama_context *context;
static struct llama_batch_ext *batch;
static llama_memory_t memory;
static int vocabulary_size;
// The length of sequence 0, and the logits after it.
static int length;
static float *next_logits;

static void require(int condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "llama.cpp peer: cannot %s\n", what);
        exit(1);
    }
}

static void add(llama_seq_id sequence, llama_token token, llama_pos position, bool logits) {
    int index = llama_batch_ext_add_token(batch, sequence, token);
    require(index >= 0, "add a token");
    llama_batch_ext_set_pos(batch, index, &position);
    llama_batch_ext_set_output_logits(batch, index, logits);
}

static void decode(void) {
    require(llama_process(context, LLAMA_PROCESS_TYPE_DECODE, batch) == 0, "decode");
    llama_batch_ext_clear(batch);
}

static void read_tokens(const int *tokens, int count) {
    for (int i = 0; i < count; i++) add(0, tokens[i], length++, i == count - 1);
    decode();
    memcpy(next_logits, llama_get_logits_ith(context, -1), vocabulary_size * sizeof(float));
}

static float largest(const float *logits) {
    float top = logits[0];
    for (int i = 1; i < vocabulary_size; i++) top = fmaxf(top, logits[i]);
    return top;
}

static void generate(int count) {
    while (count--) {
        float top = largest(next_logits);
        int token = 0;
        while (next_logits[token] != top) token++;
        read_tokens(&token, 1);
    }
}

static double log_probability(const float *logits, int token) {
    float top = largest(logits), sum = 0;
    for (int i = 0; i < vocabulary_size; i++) sum += expf(logits[i] - top);
    return logits[token] - top - logf(sum);
}

// Scores `count` continuations of `each` tokens in one batch, each on a fork of sequence 0.
static void score(const int *tokens, int count, int each) {
    require(count <= MOST_CONTINUATIONS, "score so many");
    for (int c = count - 1; c > 0; c--) llama_memory_seq_cp(memory, 0, c, -1, -1);
    for (int c = 0; c < count; c++)
        for (int i = 0; i < each - 1; i++) add(c, tokens[c * each + i], length + i, true);
    decode();
    for (int c = 0, row = 0; c < count; c++) {
        double total = log_probability(next_logits, tokens[c * each]);
        for (int i = 1; i < each; i++)
            total += log_probability(llama_get_logits_ith(context, row++), tokens[c * each + i]);
        printf("%f ", total);
        llama_memory_seq_rm(memory, c, c == 0 ? length : -1, -1);
    }
}

static void be_quiet(enum ggml_log_level level, const char *text, void *unused) {
    (void)unused;
    if (level == GGML_LOG_LEVEL_ERROR) fputs(text, stderr);
}

int main(int argc, char **argv) {
    require(argc == 6, "understand the arguments");
    bool together = strcmp(argv[4], "together") == 0;
    int most = atoi(argv[5]);
    llama_log_set(be_quiet, NULL);
    llama_backend_init();
    struct llama_model *model = llama_model_load_from_file(argv[1], llama_model_default_params());
    require(model != NULL, "load the model");

    struct llama_context_params settings = llama_context_default_params();
    settings.n_ctx = most;
    settings.n_threads = settings.n_threads_batch = atoi(argv[2]);
    settings.n_seq_max = together ? MOST_CONTINUATIONS : 1;
    settings.kv_unified = true;
    settings.flash_attn_type = strcmp(argv[3], "flash") == 0 ? LLAMA_FLASH_ATTN_TYPE_ENABLED
                                                             : LLAMA_FLASH_ATTN_TYPE_DISABLED;
    context = llama_init_from_model(model, settings);
    require(context != NULL, "make a context");
    batch = llama_batch_ext_init(context);
    memory = llama_get_memory(context);
    vocabulary_size = llama_vocab_n_tokens(llama_model_get_vocab(model));
    next_logits = calloc(vocabulary_size, sizeof(float));

    char command[16];
    int count, numbers[most];
    while (scanf("%15s %d", command, &count) == 2) {
        require(count >= 0 && count <= most, "take so many numbers");
        for (int i = 0; i < count; i++) require(scanf("%d", &numbers[i]) == 1, "read a number");
        if (strcmp(command, "clear") == 0) {
            llama_memory_clear(memory, false);
            length = 0;
        } else if (strcmp(command, "read") == 0) {
            read_tokens(numbers, count);
        } else if (strcmp(command, "generate") == 0) {
            generate(numbers[0]);
        } else if (strcmp(command, "logits") == 0) {
            for (int i = 0; i < vocabulary_size; i++) printf("%f ", next_logits[i]);
        } else {
            int each = numbers[0], total = (count - 1) / each, step = together ? total : 1;
            for (int c = 0; c < total; c += step) score(numbers + 1 + c * each, step, each);
        }
        printf("\n");
        fflush(stdout);
    }
    return 0;
}
