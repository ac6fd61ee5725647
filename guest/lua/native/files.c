/* Descriptors and folders, which Lua's own library cannot reach. A function that fails returns nil
 * and the cause. */

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "native.h"

static int failure(lua_State *L) {
    return luaL_fileresult(L, 0, NULL);
}

static int real_path(lua_State *L) {
    char path[PATH_MAX];
    if (realpath(luaL_checkstring(L, 1), path) == NULL) {
        return failure(L);
    }
    lua_pushstring(L, path);
    return 1;
}

static int open_to_append(lua_State *L) {
    const int file = open(luaL_checkstring(L, 1), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0) {
        return failure(L);
    }
    lua_pushinteger(L, file);
    return 1;
}

static int read_all(lua_State *L) {
    const int file = (int)luaL_checkinteger(L, 1);
    luaL_Buffer text;
    luaL_buffinit(L, &text);
    for (ssize_t got; (got = read(file, luaL_prepbuffer(&text), LUAL_BUFFERSIZE)) != 0;) {
        if (got < 0) {
            return failure(L);
        }
        luaL_addsize(&text, (size_t)got);
    }
    luaL_pushresult(&text);
    return 1;
}

static int write_all(lua_State *L) {
    const int file = (int)luaL_checkinteger(L, 1);
    size_t len;
    const char *text = luaL_checklstring(L, 2, &len);
    for (size_t done = 0; done < len;) {
        const ssize_t written = write(file, text + done, len - done);
        if (written < 0) {
            return failure(L);
        }
        done += (size_t)written;
    }
    lua_pushboolean(L, 1);
    return 1;
}

/* The set of names in a folder, which is empty if that cannot be read. */
static int list_folder(lua_State *L) {
    DIR *folder = opendir(luaL_checkstring(L, 1));
    lua_newtable(L);
    if (folder != NULL) {
        for (const struct dirent *entry; (entry = readdir(folder)) != NULL;) {
            lua_pushboolean(L, 1);
            lua_setfield(L, -2, entry->d_name);
        }
        closedir(folder);
    }
    return 1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

/* Removes what it can, and follows no link. */
static int remove_tree(lua_State *L) {
    nftw(luaL_checkstring(L, 1), remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    return 0;
}

const luaL_Reg chef_file_functions[] = {
    {"real_path", real_path}, {"open_to_append", open_to_append}, {"read_all", read_all},
    {"write", write_all},     {"list_folder", list_folder},       {"remove_tree", remove_tree},
    {NULL, NULL},
};
