-- Run once on the primary, with a password of your own.
CREATE DATABASE shop;
CREATE USER shop IDENTIFIED BY 'CHANGE_ME';
GRANT ALL ON shop.* TO shop;
