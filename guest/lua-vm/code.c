/* Gives each Lua function its HLPCs and tells the engine their file and lines.
 *
 * An address differs between paths for code that is required or loaded late, so the id is a hash of
 * the file's name and of the code itself, with its constants. */

#include "internals.h"

#include <stdlib.h>
#include <string.h>

#define OFFSET_BITS 24
#define LAUNCHER "/chef/main.lua"
/* How the launcher begins the chunk names of the rest of the chef library. */
#define LIBRARY "[chef]/"

/* Null unless `table` is one. Runs no metamethod. */
static const TValue *field(lua_State *L, const TValue *table, const char *name) {
    return table && ttistable(table) ? luaH_getstr(hvalue(table), luaS_new(L, name)) : NULL;
}

static int is_concrete(const TString *text) {
    return !chef_is_symbolic(getstr(text), length_of(text));
}

/* The length of the longest folder of `package.path` that `file` starts with. */
static size_t module_folder_length(lua_State *L, const char *file) {
    const TValue *package = field(L, field(L, &G(L)->l_registry, "_LOADED"), "package");
    const TValue *path = field(L, package, "path");
    if (path == NULL || !ttisstring(path) || !is_concrete(string_of(path))) {
        return 0;
    }
    size_t longest = 0;
    for (const char *template = svalue(path); *template != 0;) {
        size_t len = strcspn(template, "?;");
        if (len > longest && template[len - 1] == '/' && strncmp(file, template, len) == 0) {
            longest = len;
        }
        template += strcspn(template, ";");
        template += strspn(template, ";");
    }
    return longest;
}

/* Only the first file that is loaded can be, so a program's own chef/main.lua is not hidden. */
static int is_launcher(const char *file) {
    static int files_seen;
    const size_t len = strlen(file);
    const int is_first = !files_seen;
    files_seen = 1;
    return is_first && len >= strlen(LAUNCHER) && !strcmp(file + len - strlen(LAUNCHER), LAUNCHER);
}

/* A name that does not depend on where a package is installed. Null for the chef library. */
static const char *chunk_name(lua_State *L, const TString *source) {
    if (source == NULL || !is_concrete(source)) {
        return "[string]";
    }
    const char *name = getstr(source) + 1;
    switch (getstr(source)[0]) {
    case '=':
        return strncmp(name, LIBRARY, strlen(LIBRARY)) == 0 ? NULL : name;
    case '@':
        return is_launcher(name) ? NULL : name + module_folder_length(L, name);
    default:
        return "[string]";
    }
}

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15u;
    return hash ^ (hash >> 29);
}

/* What is symbolic counts only by its type and length, or each value would be other code. */
static uint64_t mix_constant(uint64_t hash, const TValue *constant) {
    hash = mix(hash, chef_enumerate((uint64_t)ttisstring(constant)));
    if (ttisboolean(constant)) {
        return mix(hash, chef_enumerate(l_isfalse(constant) ? 1 : 2));
    }
    if (ttisnil(constant) || !chef_is_concrete(bits_of(constant))) {
        return hash;
    }
    if (!ttisstring(constant)) {
        return mix(mix(hash, (uint64_t)rttype(constant)), bits_of(constant));
    }
    const TString *text = string_of(constant);
    const size_t len = chef_enumerate(length_of(text));
    for (size_t i = 0, end = is_concrete(text) ? len : 0; i < end; i++) {
        hash = mix(hash, (unsigned char)getstr(text)[i]);
    }
    return mix(hash, len);
}

static void describe(const Proto *function, const char *file) {
    uint32_t *lines = calloc((size_t)function->sizecode, sizeof *lines);
    if (lines == NULL) {
        return;
    }
    for (int pc = 0; pc < function->sizecode; pc++) {
        int line = line_of(function, pc);
        lines[pc] = line > 0 ? (uint32_t)line : 0; /* Stripped code has none. */
    }
    chef_describe_code(function->hlpc, (size_t)function->sizecode, file, lines);
    free(lines);
}

static void name_function(Proto *function, uint64_t id, const char *file) {
    id = mix(id, chef_enumerate((uint64_t)function->linedefined));
    for (int pc = 0; pc < function->sizecode; pc++) {
        /* A numeral in symbolic source becomes a symbolic operand. */
        Instruction word = function->code[pc];
        id = mix(id, chef_is_concrete(word) ? word : chef_enumerate(GET_OPCODE(word)));
    }
    for (int i = 0; i < function->sizek; i++) {
        id = mix_constant(id, &function->k[i]);
    }
    for (int i = 0; i < function->sizeupvalues; i++) {
        const Upvaldesc *upvalue = &function->upvalues[i];
        id = mix(id, chef_enumerate((uint64_t)upvalue->idx << 8 | upvalue->instack));
    }
    /* The top bit stays clear, so that adding an offset cannot wrap. */
    function->hlpc = ((id >> (OFFSET_BITS + 1)) | 1) << OFFSET_BITS;
    describe(function, file);
    for (int i = 0; i < function->sizep; i++) {
        name_function(function->p[i], mix(id, (uint64_t)i), file);
    }
}

void chef_name_chunk(lua_State *L, Proto *chunk) {
    const char *file = chef_in_engine() ? chunk_name(L, chunk->source) : NULL;
    if (file == NULL) {
        return;
    }
    uint64_t id = 0;
    for (const char *letter = file; *letter != 0; letter++) {
        id = mix(id, (unsigned char)*letter);
    }
    name_function(chunk, id, file);
}
