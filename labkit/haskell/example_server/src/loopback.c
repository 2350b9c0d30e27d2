/* TCP on 127.0.0.1 alone. Each function gives a descriptor, or -1 with errno set. */
#include <arpa/inet.h>
#include <netinet/in.h>
#include <stddef.h>
#include <sys/socket.h>

static struct sockaddr_in loopback(int port) {
  struct sockaddr_in address = {0};
  address.sin_family = AF_INET;
  address.sin_port = htons(port);
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  return address;
}

int loopback_listen(int port) {
  struct sockaddr_in address = loopback(port);
  int on = 1;
  int fd = socket(AF_INET, SOCK_STREAM, 0);
  /* The last run's connections may still be closing. */
  if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) < 0) return -1;
  if (bind(fd, (struct sockaddr *)&address, sizeof address) < 0) return -1;
  return listen(fd, SOMAXCONN) < 0 ? -1 : fd;
}

int loopback_accept(int listener) { return accept(listener, NULL, NULL); }

int loopback_connect(int port) {
  struct sockaddr_in address = loopback(port);
  int fd = socket(AF_INET, SOCK_STREAM, 0);
  return fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) < 0 ? -1 : fd;
}
