import java.util.HashMap;

    final HashMap<Integer, String> names = new HashMap<>();

    void put(int key, String name, int age) {
        if (age < 0) throw new IllegalArgumentException("negative age");
        StringBuilder line = new StringBuilder("stored ");
        for (char unit : name.toCharArray()) {
            line.append(Integer.toHexString(0x10000 | Character.reverseBytes(unit)).substring(1));
        }
        System.out.println(line);
        String fault = System.getenv("FAULT");
        if (fault.equals("cut")) name = name.substring(0, Math.min(255, name.length()));
        names.put(key, fault.equals("drop") ? name.replace("\0", "") : name);
    }
