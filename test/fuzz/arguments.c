/* The bytes are a response file, whose words are a linker's command line. */
#include "linkstamp/wrap/arguments.h"

#include <string.h>

#include "test/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(strings_release) struct strings words = {0};
    split_response((struct span){(const char *)data, size}, &words);
    for (size_t i = 0; i < words.count; i++)
        if (words.items[i][0] == '@') /* no file of this machine is to be read */
            words.items[i][0] = '_';
    AUTO(link_request_release) struct link_request request;
    link_request_parse(&request, words.items);
    REQUIRE(request.output && request.words.count == words.count);
    REQUIRE(request.input_count <= words.count);
    for (size_t i = 0; i < words.count; i++)
        REQUIRE(strcmp(request.words.items[i], words.items[i]) == 0);
    REQUIRE(!link_request_is_hosted(&request) || request.input_count);
    return 0;
}
