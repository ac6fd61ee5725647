/* Decides with one fork whether a pattern can match at a position.
 *
 * Lua's matcher backtracks, and so has a path for each way to fail. This follows all the ways at
 * once, without forking. Its "no" is certain. After a "yes" Lua's matcher does the real work, so
 * this need look no further than the first unusual item, such as a back reference or an error. */

#include <string.h>

#include "chef_lua.h"

#define LONGEST_TEXT 64
/* Too short to recurse deeper than Lua allows. */
#define LONGEST_PATTERN 180
#define MOST_CAPTURES 32

/* The end of the class that starts at `item`, or null if it is malformed. */
static const char *class_end(const char *item, const char *end) {
    if (*item != '[') {
        item += *item == '%';
        return item < end ? item + 1 : NULL;
    }
    item += 1 + (item[1] == '^');
    do {
        item += 1 + (item < end && *item == '%');
    } while (item < end && *item != ']');
    return item < end ? item + 1 : NULL;
}

static int is_balance(const char *item, const char *end) {
    return end - item >= 4 && item[0] == '%' && item[1] == 'b';
}

static int is_repetition(char suffix) {
    return suffix == '*' || suffix == '-' || suffix == '+';
}

static int is_optional(char suffix) {
    return suffix == '*' || suffix == '-' || suffix == '?';
}

static const char *after_suffix(const char *suffix) {
    return suffix + (is_repetition(*suffix) || is_optional(*suffix));
}

struct chef_outline chef_outline(const char *text, size_t text_len, const char *pattern,
                                 size_t len) {
    struct chef_outline outline = {.text_end = text + text_len};
    if (len < 2 || len > LONGEST_PATTERN || !chef_is_symbolic(text, text_len) ||
        chef_is_symbolic(pattern, len)) {
        return outline;
    }
    const char *const end = pattern + len;
    int items = 0, captures = 0, open = 0;
    while (pattern < end) {
        const char *suffix = class_end(pattern, end);
        if (*pattern == '(' || *pattern == ')') {
            captures += *pattern == '(';
            open += *pattern == '(' ? 1 : -1;
            if (open < 0 || captures > MOST_CAPTURES) {
                break;
            }
            pattern++;
            continue;
        }
        if (*pattern == '$' && suffix == end) {
            outline.is_anchored = 1;
            break;
        }
        if (is_balance(pattern, end)) {
            outline.least_length += 2;
            items += 2;
            pattern += 4;
            continue;
        }
        if (suffix == NULL || (*pattern == '%' && strchr("bf0123456789", pattern[1]))) {
            break;
        }
        if (items++ == 0 && !is_optional(*suffix)) {
            outline.first_class = pattern;
            outline.first_class_end = suffix;
        }
        outline.least_length += !is_optional(*suffix);
        pattern = after_suffix(suffix);
    }
    /* A single item has only one way to fail. */
    outline.pattern_end = items + outline.is_anchored > 1 ? pattern : NULL;
    return outline;
}

/* `reached[i]` says whether the items so far can match the first `i` bytes, as a value that may be
 * symbolic. It is 0 outside `first` to `last`. */
struct search {
    chef_class_test *is_in_class;
    void *state;
    const char *text;
    int length, first, last;
    int reached[LONGEST_TEXT + 1];
};

static int is_surely_not(int condition) {
    return chef_is_concrete((unsigned)condition) && condition == 0;
}

/* Whether `from` holds and the byte at `index` is in the class. */
static int step(const struct search *search, int from, int index, const char *item,
                const char *end) {
    if (is_surely_not(from)) {
        return 0;
    }
    const int fits = search->is_in_class(search->state, search->text + index, item, end) != 0;
    return is_surely_not(fits) ? 0 : from & fits;
}

static void take_one(struct search *search, const char *item, const char *end, int may_skip) {
    search->last += search->last < search->length;
    for (int i = search->last; i >= search->first; i--) {
        const int stays = may_skip ? search->reached[i] : 0;
        const int arrives = i > 0 ? step(search, search->reached[i - 1], i - 1, item, end) : 0;
        search->reached[i] = stays | arrives;
    }
}

static void take_any_number(struct search *search, const char *item, const char *end) {
    for (int i = search->first; i <= search->last && i < search->length; i++) {
        const int arrives = step(search, search->reached[i], i, item, end);
        search->reached[i + 1] |= arrives;
        if (i == search->last && !is_surely_not(arrives)) {
            search->last++;
        }
    }
}

/* `%bxy`, taken for any text from an x to a y. */
static void take_balanced(struct search *search, char opener, char closer) {
    int is_open = 0, before = 0;
    for (int i = search->first; i <= search->length; i++) {
        const int here = search->reached[i];
        search->reached[i] = before;
        if (i < search->length) {
            before = is_surely_not(is_open) ? 0 : is_open & (search->text[i] == closer);
            is_open |= is_surely_not(here) ? 0 : here & (search->text[i] == opener);
        }
    }
    search->last = search->length;
}

/* Returns the next item. */
static const char *take_item(struct search *search, const char *item, const char *pattern_end) {
    if (*item == '(' || *item == ')') {
        return item + 1;
    }
    if (is_balance(item, pattern_end)) {
        take_balanced(search, item[2], item[3]);
        return item + 4;
    }
    const char *suffix = class_end(item, pattern_end);
    if (!(is_repetition(*suffix) && is_optional(*suffix))) {
        take_one(search, item, suffix, is_optional(*suffix));
    }
    if (is_repetition(*suffix)) {
        take_any_number(search, item, suffix);
    }
    return after_suffix(suffix);
}

int chef_may_match(const struct chef_outline *outline, const char *text, const char *pattern,
                   chef_class_test *is_in_class, void *state) {
    if (outline->text_end - text > LONGEST_TEXT) {
        return 1;
    }
    const int length = (int)(outline->text_end - text);
    if (length < outline->least_length ||
        (outline->first_class &&
         is_surely_not(is_in_class(state, text, outline->first_class, outline->first_class_end)))) {
        return 0;
    }
    struct search search = {is_in_class, state, text, length, 0, 0, {1}};
    while (pattern < outline->pattern_end && search.first <= search.last) {
        pattern = take_item(&search, pattern, outline->pattern_end);
        while (search.first <= search.last && is_surely_not(search.reached[search.first])) {
            search.reached[search.first++] = 0;
        }
    }
    int anywhere = 0;
    for (int i = outline->is_anchored ? length : search.first; i <= search.last; i++) {
        anywhere |= search.reached[i];
    }
    return chef_branch(anywhere);
}
