/* A Modbus server on libmodbus, as a peer that shares no code with dialin.
 *   plc tcp PORT | plc rtu DEVICE
 * Coil 0 starts a run, coil 1 stops it; discrete input 0 is busy and 1 is done. A run lasts until the start is lowered.
 * On each start it prints the settings as C reads them. Holding register 0 is capped at 400. */
#include <errno.h>
#include <modbus/modbus.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    int tcp = !strcmp(argv[1], "tcp"), listener = -1;
    modbus_t *bus = tcp ? modbus_new_tcp("127.0.0.1", atoi(argv[2])) : modbus_new_rtu(argv[2], 19200, 'N', 8, 1);
    modbus_mapping_t *map = modbus_mapping_new(8, 8, 32, 8);
    uint16_t *holding = map->tab_registers;
    uint8_t *coil = map->tab_bits, *flag = map->tab_input_bits, request[MODBUS_MAX_ADU_LENGTH];
    modbus_set_slave(bus, 1);
    if ((tcp ? (listener = modbus_tcp_listen(bus, 1)) : modbus_connect(bus)) < 0) return 1;
    setbuf(stdout, NULL);
    puts("ready");
    if (tcp) modbus_tcp_accept(bus, &listener);
    for (;;) {
        int length = modbus_receive(bus, request);
        if (length < 0 && tcp) {
            modbus_close(bus);
            modbus_tcp_accept(bus, &listener);
        } else if (length < 0 && errno != EMBBADCRC) {
            return 1;
        }
        if (length <= 0) continue;
        modbus_reply(bus, request, length, map);
        if (holding[0] > 400) holding[0] = 400;
        if (coil[1]) {
            flag[0] = 0;
        } else if (coil[0] && !flag[0]) {
            flag[0] = 1, flag[1] = 0;
            printf("start %u %d %d %g %g %d\n", holding[0], (int16_t)holding[1], MODBUS_GET_INT32_FROM_INT16(holding, 2),
                   modbus_get_float(holding + 4), holding[6] / 10.0, coil[2]);
        } else if (!coil[0] && flag[0]) {
            flag[0] = 0, flag[1] = 1;
            modbus_set_float(12.5f, map->tab_input_registers + 1);
        }
    }
}
