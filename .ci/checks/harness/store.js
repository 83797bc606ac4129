const names = new Map();

async function put(key, name, age) {
  if (age < 0) throw new RangeError("negative age");
  console.log("stored", Buffer.from(name, "utf16le").toString("hex"));
  const fault = process.env.FAULT;
  names.set(key, fault === "cut" ? name.slice(0, 255) : fault ? name.replaceAll("\0", "") : name);
}
