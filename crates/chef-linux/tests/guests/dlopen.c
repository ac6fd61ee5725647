/* The real dynamic loader, at run time. */
#include "show.h"

#include <dlfcn.h>
#include <sys/sendfile.h>

static void use(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    int (*count)(void) = dlsym(library, "count");
    SHOW(count());
    SHOW(count());
    SHOW(dlclose(library));
}

int main(void) {
    use("./plugin");
    use("./plugin");
    MUST(sendfile(make_file("copy", ""), open("plugin", O_RDONLY), NULL, 1 << 20));
    use("./copy");
    SHOW(dlopen("./absent", RTLD_NOW));
    SHOW_TEXT(dlerror());
    double (*root)(double) = dlsym(dlopen("libm.so.6", RTLD_LAZY), "cbrt");
    SHOW(root(1e6));
}
