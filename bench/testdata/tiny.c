// The benchmarks' app. It is C so that its own start costs next to nothing.
//
//   tiny serve PORT BOOT_MS   listens after BOOT_MS, and answers "ok"
//   tiny http PORT BOOT_MS    the same over HTTP, with a line of output for each request
//   tiny flood LINES FILE     prints 100-byte lines, and puts the time taken in FILE
#include <arpa/inet.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int listen_after(int port, int boot_ms) {
  usleep(boot_ms * 1000);
  int listener = socket(AF_INET, SOCK_STREAM, 0), on = 1;
  struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  if (bind(listener, (struct sockaddr *)&address, sizeof address) || listen(listener, 64)) exit(1);
  return listener;
}

static int serve(int listener) {
  for (;;) {
    int client = accept(listener, NULL, NULL);
    send(client, "ok\n", 3, MSG_NOSIGNAL);
    close(client);
  }
}

// It takes each read for one whole request, as a short GET on loopback is.
static int http(int listener) {
  enum { MOST = 256 };
  static const char reply[] = "HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nok\n";
  struct pollfd open[MOST] = {{listener, POLLIN}};
  for (int count = 1; poll(open, count, -1) > 0;) {
    for (int i = count - 1; i > 0; i--) {
      if (!open[i].revents) continue;
      char request[4096] = "";
      if (read(open[i].fd, request, sizeof request - 1) > 0) {
        dprintf(1, "%.*s\n", (int)strcspn(request, "\r\n"), request);
        send(open[i].fd, reply, sizeof reply - 1, MSG_NOSIGNAL);
      } else {
        close(open[i].fd);
        open[i] = open[--count];
      }
    }
    if (open[0].revents && count < MOST) open[count++] = (struct pollfd){accept(listener, NULL, NULL), POLLIN};
  }
  return 1;
}

static double now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static int flood(int lines, const char *path) {
  enum { LINE = 100, PER_WRITE = 640 };
  static char block[LINE * PER_WRITE + 1];
  for (int i = 0; i < PER_WRITE; i++)
    sprintf(block + i * LINE, "level=info request=%06d %-73s\n", i, "GET /api/orders?page=2 answered 200 in 12 ms for a signed-in user");
  double began = now_ms();
  for (int done = 0; done < lines; done += PER_WRITE)
    if (write(1, block, LINE * PER_WRITE) != LINE * PER_WRITE) return 1;
  double took = now_ms() - began;
  FILE *result = fopen(path, "w");
  return !result || fprintf(result, "%f\n", took) < 0 || fclose(result);
}

int main(int argc, char **argv) {
  if (argc != 4) return 2;
  if (!strcmp(argv[1], "flood")) return flood(atoi(argv[2]), argv[3]);
  int listener = listen_after(atoi(argv[2]), atoi(argv[3]));
  return strcmp(argv[1], "http") ? serve(listener) : http(listener);
}
