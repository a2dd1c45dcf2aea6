#include "audit/rtld/options.h"

#include "audit/base/pattern.h"

static const char *take_word(struct option_reader *reader)
{
    return *reader->words ? *reader->words++ : NULL;
}

static struct option take_letter(struct option_reader *reader)
{
    struct option option = {{reader->letters++, 1}, NULL};
    if (span_contains(reader->letters_with_value, option.name)) {
        option.value = *reader->letters ? reader->letters : take_word(reader);
        reader->letters = NULL;
    }
    return option;
}

static struct option take_long_option(struct option_reader *reader, const char *word)
{
    struct option option = {entry_name(word), NULL};
    if (word[option.name.size] == '=')
        option.value = word + option.name.size + 1;
    else if (pattern_list_matches(reader->words_with_value, option.name))
        option.value = take_word(reader);
    return option;
}

bool option_next(struct option_reader *reader, struct option *option)
{
    if (!reader->letters || !*reader->letters) {
        const char *word = *reader->words;
        if (!word || word[0] != '-' || !word[1])
            return false;
        reader->words++;
        if (word[1] == '-' && !word[2])
            return false;
        if (word[1] == '-') {
            *option = take_long_option(reader, word);
            return true;
        }
        reader->letters = word + 1;
    }
    *option = take_letter(reader);
    return true;
}
