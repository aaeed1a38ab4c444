/* On arm64, Go's frames are crossed by their frame pointers, as those of any code without CFI are. */
#include "languages/go/record/go_walk.h"

bool go_describe_frame(const GoCode *code, const CodeQuestion *question, CodeInfo *info)
{
    (void)code, (void)question, (void)info;
    return false;
}

WindowFinder go_window_finder(const GoCode *code)
{
    (void)code;
    return (WindowFinder){0};
}
