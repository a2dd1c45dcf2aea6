#include "audit/rtld/java.h"

#include "audit/base/pattern.h"
#include "audit/rtld/process.h"

#define CLASS_PATH_OPTIONS SPAN("-cp -classpath --class-path")
#define OTHER_OPTIONS_WITH_VALUE                                                           \
    SPAN("-p --module-path --upgrade-module-path --add-modules --add-opens --add-exports " \
         "--add-reads --patch-module --limit-modules --enable-native-access --source")

struct java_code java_read_arguments(void)
{
    const char *class_path = environment_value(process.environment, SPAN("CLASSPATH"));
    bool runs_jar = false;
    for (char **word = process.arguments + 1; process.arguments[0] && *word; word++) {
        struct span option = span_of(*word);
        const char *joined = entry_value(*word, SPAN("--class-path"));
        if (**word != '-' && **word != '@' && runs_jar)
            return (struct java_code){.jar = option};
        if (**word != '-' && **word != '@') /* the main class */
            return (struct java_code){.class_path = span_of(class_path)};
        if (joined)
            class_path = joined;
        else if (word[1] && pattern_list_matches(CLASS_PATH_OPTIONS, option))
            class_path = *++word;
        else if (word[1] && pattern_list_matches(OTHER_OPTIONS_WITH_VALUE, option))
            word++;
        runs_jar |= span_equals(option, SPAN("-jar"));
    }
    return (struct java_code){NO_SPAN, NO_SPAN};
}
